"""Jenga, explained to a person."""

from teeter.envs.games.jenga import risks, rules
from teeter.envs.games.jenga.options import JengaOptions
from teeter.envs.games.jenga.rules import ENDS, TRIES, Decision, Outcome, State
from teeter.envs.games.jenga.tower import THICKNESS, Place, Site, direction
from teeter.envs.geometry.block import BlockId
from teeter.envs.render.guide import Account, Guide, Preview, Prompt, arrow_from, counted, player
from teeter.envs.spaces.layout import Move

_LAST_TRY = "This is your last try. The block comes right out, however tight it is."
_BUTTONS = {
    "finish": ("Pull out", "Pull it right out"),
    "push_back": ("Push back", "Push it back"),
    "leave": ("Leave", "Leave it"),
    "wait": ("Wait", "Wait it out"),
    "touch": ("Touch", "Touch the tower"),
}
_DONE = {
    "finish": "Pulled it right out.",
    "push_back": "Pushed it back.",
    "leave": "Left it sticking out.",
    "wait": "Waited out the ten seconds.",
    "touch": "Touched the tower at once.",
}


def ask(state: State, planned: State) -> Prompt:
    tries_left = min(TRIES - len(state.tried), len(rules.untried(state)))
    facts = [f"{counted(tries_left, 'try', 'tries')} left"]
    match state.progress.decision:
        case Decision.PICK:
            if state.options.max_taps:
                facts.append(f"{counted(_taps_left(state), 'tap')} left")
            untried = rules.untried(state)
            readings = {b: state.readings[b].force for b in untried if b in state.readings}
            return Prompt(
                _how_to_pick(state),
                facts,
                labels={block: f"{force:.2f}" for block, force in readings.items()},
                loose=[
                    b for b in readings if risks.is_loose(state, b) and risks.is_spare(state, b)
                ],
            )
        case Decision.COMMIT:
            block = state.tried[-1]
            stuck = state.pulls[block].stuck
            how = "stuck" if stuck else "part of the way out"
            way = "give it up" if rules.may_leave(state) else "push it back"
            sentence = f"The block is {how}. Pull it right out, or {way} and try another."
            return Prompt(sentence, facts, {block: "in your hand"})
        case Decision.PLACE:
            site = Site.of(state.tower, state.table.structure)
            sentence = "Lay the block on top of the tower."
            level = state.tower.open_level
            bed = dict.fromkeys(state.tower.level(level) + state.tower.level(level - 1), "")
            return Prompt(sentence, (), bed, centre=site.centre, along=site.heading, across="left")
    placer = player(state.progress.next_seat(-1))
    return Prompt(
        f"{placer} has let go. Wait ten seconds, and a fall is theirs. "
        "Touch the tower now, and it is yours."
    )


def preview(state: State, move: Move) -> Preview:
    verb, block = move
    if verb in _BUTTONS:
        label, confirm = _BUTTONS[verb]
        outlook, rank = risks.going_on(state, verb), int(verb in ("finish", "wait"))
        return Preview(label=label, confirm=confirm, outlook=outlook, rank=rank)
    place = state.tower.places[block]
    if verb == "tap":
        is_news = block not in state.readings or state.readings[block].turn < state.progress.turn
        is_useful = is_news and block in rules.untried(state) and risks.is_spare(state, block)
        words, tap = f"tap {_name(place)}", 1 if is_useful else None
        return Preview(label="Tap", confirm="Tap it", words=words, blocks=[block], rank=tap)
    structure, toward = state.table.structure, _end(place, ENDS[verb])
    easing = Preview(
        label=f"Toward {toward}",
        confirm="Take hold of it" if block in state.pulls else "Ease it out",
        words=f"ease {_name(place)} toward {toward}",
        blocks=[block],
        arrow=arrow_from(structure, block, ENDS[verb] * direction(structure, block)),
        outlook=risks.easing(state, block),
        rank=2 * risks.is_loose(state, block) - risks.force(state, block),
    )
    if len(state.tried) < TRIES - 1 and len(rules.untried(state)) > 1:
        return easing
    words = f"pull {_name(place)} right out toward {toward}"
    return easing._replace(confirm="Pull it right out", words=words, note=_LAST_TRY)


def refusal(state: State, block: BlockId) -> str:
    if state.progress.decision == Decision.TOUCH:
        return "First choose whether to wait."
    if state.progress.decision != Decision.PICK:
        return "You already have a block in your hand."
    if block in state.tried:
        return "You have already tried that block in this turn."
    if state.options.top_rule == "official":
        return "A block must come from below the highest complete level."
    return "No block may be taken from the top level."


def tell(before: State, move: Move, after: State) -> Account:
    verb, block = move
    if verb in _DONE:
        return Account([_DONE[verb]])
    if verb == "place":
        place = after.tower.places[before.tried[-1]]
        where = "at the side" if place.slot else "in the middle"
        return Account([f"Laid it {where} of level {place.level + 1}."])
    name = _name(before.tower.places[block])
    if verb == "tap":
        return Account([f"Tapped {name}: {after.readings[block].force:.2f} N."])
    if block not in after.pulls:
        return Account([f"Pulled {name} right out, as the last try."])
    if block in before.pulls:
        return Account([f"Took hold of {name} again."])
    return Account([f"Eased {name} out.", *["It stuck."] * after.pulls[block].stuck])


def rules_for(options: JengaOptions) -> list[str]:
    top = "the highest complete level" if options.top_rule == "official" else "the top level"
    taps = "Every block is tapped for you as your turn begins."
    if options.max_taps is not None:
        taps = f"You have {counted(options.max_taps, 'tap')} in each turn."
    winner = "The last other player who finished a turn wins, or all the others if none has."
    touch = (
        "A fall within ten seconds of laying a block is the layer's. The next player may wait them "
        "out, or touch the tower at once, and then loses if anything falls."
    )
    return [
        f"Take one block from below {top}, and lay it on top of the tower.",
        "Some blocks are loose. A tap tells you which: it reads the force that would slide the "
        f"block, up to 0.40 newtons. A loose block of plain wood reads about 0.07. {taps}",
        "First ease a block part of the way out. Then pull it right out, or give it up and try "
        "another. The third block of a turn must come right out.",
        "A block that you give up must be pushed back, unless it stuck or something rests on it. "
        "Then you may leave it sticking out.",
        "A level needs its middle block, or both of its side blocks, to stand.",
        *[touch] * options.early_touch,
        "If anything falls or leans in your turn, or you have no block to take, you lose."
        + f" {winner if options.winner == 'last_placed' else 'All the others win.'}"
        * (options.players > 1),
    ]


def _how_to_pick(state: State) -> str:
    if _taps_left(state):
        return "Tap a block to feel whether it is loose, or ease it out. Click one to choose it."
    hint = " Any that are green felt loose, and their levels can spare them."
    return "Take this block, or click another." + hint * bool(state.readings)


def _taps_left(state: State) -> int:
    return (state.options.max_taps or 0) - state.taps


def _name(place: Place) -> str:
    """Even levels run along x, so their left is +y. The left of an odd level is -x."""
    side = _end(Place(place.level + 1, 0), -place.slot if place.level % 2 else place.slot)
    return f"the {f'{side} side' if place.slot else 'middle'} block of level {place.level + 1}"


def _end(place: Place, sign: int) -> str:
    return f"{'+' if sign > 0 else '-'}{'xy'[place.level % 2]}"


GUIDE = Guide(
    ask,
    preview,
    refusal,
    tell=tell,
    rules=rules_for,
    endings={
        Outcome.FALL: "{} let a block fall.",
        Outcome.NO_MOVE: "{} had no block to take.",
    },
    score="turns completed",
    outlooks=risks.placing,
    compass={"+x": 0, "+y": 90, "-x": 180, "-y": 270},
    heights=lambda options: {str(n + 1): (n + 0.5) * THICKNESS for n in range(3 * options.levels)},
)
