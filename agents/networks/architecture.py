"""Which network some weights belong to. Nothing here loads torch."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from teeter.envs.errors import InputError, canonical, unknown
from teeter.envs.spaces.levels import FEATURES, ObservationType
from teeter.envs.user_code import CLASS_PATH, class_path, import_class, is_of_a_script

BUILT_IN = ("rows", "attention", "pixels")
DEFAULT_WIDTH, MAX_WIDTH = 64, 1024

# What a user may give for a network: a built-in's name, "module:Class" or the class.
NetworkLike = str | type
Networks = NetworkLike | Sequence[NetworkLike] | None


class MisfitError(InputError):
    """Some weights are not those of the network that they were given to."""


@dataclass(frozen=True)
class Architecture:
    # A built-in's name, or "module:Class". It is all that a file says of a user's network.
    name: str = BUILT_IN[0]
    # Only the built-in networks take one.
    width: int = DEFAULT_WIDTH
    user_class: type | None = None
    # What it is shown, whatever the others at the table are.
    obs_type: ObservationType = FEATURES

    def __str__(self) -> str:
        return self.name if self.user_class else f"{self.name} of width {self.width}"

    def seeing(self, obs_type: ObservationType) -> "Architecture":
        """Of the built-in networks, `pixels` alone takes a picture."""
        if not self.user_class and (self.name == "pixels") != (obs_type.observation == "pixels"):
            raise InputError(
                f'the network {self.name} does not go with observation="{obs_type.observation}": '
                'the network pixels is for observation="pixels", and the others for the rest'
            )
        return replace(self, obs_type=obs_type)

    @staticmethod
    def of(network: NetworkLike, width: int = DEFAULT_WIDTH) -> "Architecture":
        """The network that a user named. "module:Class" is imported."""
        found: object = network
        if isinstance(network, str):
            if canonical(network) in BUILT_IN:
                return Architecture(canonical(network), width)
            if not CLASS_PATH.fullmatch(network):
                raise unknown("network", network, [*BUILT_IN, "module:Class"])
            found = import_class(network, "network")
        if not isinstance(found, type):
            raise InputError(
                "a network is a class, which Teeter makes as Net(layout), and not an object of "
                f"type {type(found).__name__}"
            )
        return Architecture(class_path(found), user_class=found)

    @staticmethod
    def stored(name: str, width: int, named: Sequence["Architecture"]) -> "Architecture":
        """The network that a file names, among the built-in ones and those that the user named."""
        if name in BUILT_IN:
            return Architecture(name, width)
        alike = {each for each in named if same_network(each.name, name)}
        found = {each for each in alike if each.name == name} or alike
        if len(found) > 1:
            raise InputError(f"more than one of the given networks could be {name!r:.80}")
        if not found:
            raise InputError(
                f"these weights are for the network {name!r:.80}, and a file never causes an "
                "import; name that class with",
                "network",
            )
        return found.pop()


def listed(networks: Networks) -> list[NetworkLike]:
    if isinstance(networks, list | tuple):
        return list(networks)
    return [] if networks is None else [networks]  # type: ignore[list-item]


def named_networks(networks: Networks) -> list[Architecture]:
    return [Architecture.of(network) for network in listed(networks)]


def same_network(first: str, second: str) -> bool:
    """Whether two names can mean one network. A script's class has another module once imported."""
    if is_of_a_script(first) or is_of_a_script(second):
        return first.partition(":")[2] == second.partition(":")[2]
    return first == second
