"""The domino tower: balance sticks on a loose tower of dominoes."""
