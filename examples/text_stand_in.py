"""A script that plays all four games from their prompts alone, in place of a language model.

It is given no array and no hint. It reads the tables as a model would, and answers in words.

    python examples/text_stand_in.py --games 200
"""

import argparse
import math
import re

import teeter


def table(prompt, kind):
    """The rows of a table by their names, each with its cells by their columns."""
    found = re.search(rf"(?m)^{kind}\|.*(\n.*\|.*)*", prompt.partition("# Position")[2])
    lines = [re.sub(r" \(\w+\)", "", line).split("|") for line in found[0].split("\n")]
    rows = (cells for cells in lines[1:] if len(cells) <= len(lines[0]))
    return {cells[0]: dict(zip(lines[0], cells, strict=False)) for cells in rows}


def numbers(words):
    return [float(number) for number in re.findall(r"-?\d+\.?\d*", words)]


def choices(prompt):
    """Each choice in words, with the patterns spelt out."""
    waiting, found = prompt.partition("# Choices\n")[2].splitlines()[1:-1], []
    while waiting:
        line = re.sub(r"^[A-L]\. ", "", waiting.pop(0))
        if either := re.search(r"\[(.*?)\]", line):
            is_a_range = either[1].startswith("0 to ")
            words = range(int(either[1][5:]) + 1) if is_a_range else either[1].split("|")
            waiting += [line.replace(either[0], str(word), 1) for word in words]
        else:
            found.append(line)
    return found


def starting(prompt, words):
    return [choice for choice in choices(prompt) if choice.startswith(words)]


def nearest_spot(prompt, point=(0, 0)):
    """Of the open spots, the one that is nearest to a point along and across the target."""
    if not starting(prompt, "place ALONG"):
        spots = {k: numbers(row.get("offset", "0,0")) for k, row in table(prompt, "spot").items()}
        return min(spots, key=lambda letter: math.dist(spots[letter], point))
    along, across = map(numbers, re.findall(r"(?m)^(?:along|across) \(mm\): (.*)", prompt))
    marks = [line.split() for line in re.findall(r"(?m)^[-\d.]+: (.*)", prompt)]
    spots = [
        (a, b)
        for n, a in enumerate(along)
        for k, b in enumerate(across)
        if not marks or marks[n][k] != "x"
    ]
    return "place {}, {}".format(*min(spots, key=lambda spot: math.dist(spot, point)))


def jenga(prompt):
    """Takes the loosest block that its level can spare, and lays it in the middle if it may."""
    levels = table(prompt, "level")
    if starting(prompt, "finish"):
        return "push the block back" if "stuck" in str(levels) else "finish the pull"
    if lays := starting(prompt, "lay"):
        return min(lays, key=lambda lay: ("mm" in lay, "middle" not in lay))

    def risk(choice):
        slot, level = re.search(r"the (\w+) block of level (\d+)", choice).groups()
        rest = {s for s in ("left", "middle", "right") if s != slot and levels[level][s] != "gap"}
        return not ("middle" in rest or len(rest) == 2), numbers(levels[level][slot])[0]

    return min(starting(prompt, "ease"), key=risk)


def agnej(prompt):
    """Lays single blocks flat on the top of a pile, and takes the highest off the short way."""
    if holds := starting(prompt, "hold one"):
        return min(holds, key=lambda hold: ("flat" not in hold, len(hold)))
    if starting(prompt, "carry"):
        ways = table(prompt, "way")
        return f"carry it off to the {min(ways, key=lambda way: float(ways[way]['distance']))}"
    if named := starting(prompt, ("build on", "take")):
        blocks = table(prompt, "block")
        return max(named, key=lambda name: numbers(blocks[name.split()[-1]]["position"])[2])
    if starting(prompt, ("place", "let go", "set it")):
        return nearest_spot(prompt)
    return choices(prompt)[0]


def domino_tower(prompt):
    """Fills the tunnels, and then stands its stick on another, as near to the axis as it fits."""
    if tunnels := starting(prompt, "go through"):
        return tunnels[0]
    if holds := starting(prompt, "hold"):
        return holds[0]
    if named := starting(prompt, ("build on", "lift")):
        places = (table(prompt, "stick")[re.search(r"\d+", each)[0]]["position"] for each in named)
        return min(zip((math.hypot(*numbers(each)[:2]) for each in places), named, strict=True))[1]
    if target := re.search(r"centre of stick (\d+)", prompt):
        stick = table(prompt, "stick")[target[1]]
        (x, y, z), heading = (
            numbers(stick["position"]),
            math.radians(float(stick.get("heading", 0))),
        )
        is_in_a_tunnel = z < 6 * 31.5 - 15
        toward_axis = -x * math.cos(heading) - y * math.sin(heading)
        return nearest_spot(prompt, (toward_axis * is_in_a_tunnel, 0))
    return nearest_spot(prompt) if starting(prompt, ("place", "push")) else choices(prompt)[0]


def wreck_that_tower(prompt):
    """Lays its lowest block flat, on the centre of the top one."""
    if named := starting(prompt, ("pick", "swap", "draft")):
        return min(named, key=lambda name: numbers(name)[-1])
    return "place 0, 0" if starting(prompt, "place") else choices(prompt)[0]


SCRIPTS = {script.__name__: script for script in (jenga, agnej, domino_tower, wreck_that_tower)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=2)
    games = parser.parse_args().games
    for game, script in SCRIPTS.items():
        agents = [teeter.agents.from_text(script), "random"]
        print(teeter.evaluate(game, agents, games, options={"observation": "poses"}))
