"""`teeter.train`, with networks and agents of the user's own."""

import os
import random
import runpy
import shutil
import threading
from pathlib import Path

import numpy as np
import pytest
import torch
from own_networks import ByRow, ChannelsLast, Flat, Lazy, Noisy, Sparse
from safetensors.numpy import load_file
from torch import nn

import teeter
from teeter.agents.loading import resolve_agent, resolve_agents
from teeter.experiments.training import imitation, loop

SMALL = {"levels": 3}
TINY = {"options": SMALL, "games_per_update": 3, "games_at_once": 3, "baseline_games": 0}


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def weights(run):
    return (Path(run) / "policy.safetensors").read_bytes()


def returning(change):
    class Wrong(Flat):
        def forward(self, observations):
            hidden = self.body(observations)
            return change(self.policy(hidden), self.value(hidden))

    return Wrong


class Coarse(Flat):
    def __init__(self, layout):
        super().__init__(layout)
        self.bfloat16()


class Idle(Flat):
    def __init__(self, layout):
        super().__init__(layout)
        self.unused = nn.LazyLinear(3)


class First:
    def act(self, observation):
        return int(observation["action_mask"].argmax())


def test_keywords_sections_and_the_command_train_the_same_weights(command):
    Path("my.toml").write_text("[collection]\ngames_per_update = 3\n[ppo]\nepochs = 2")
    line = "train jenga --config my.toml --option levels=3 --steps 20 --seed 1 --workers 1"
    printed = command(f"{line} --out typed --json")
    shared = {"options": SMALL, "steps": 20, "seed": 1, "games_per_update": 3}
    flat = teeter.train("jenga", "flat", epochs=2, **shared)
    nested = teeter.train("jenga", "nested", ppo={"epochs": 2}, **shared)
    assert weights("typed") == weights(flat) == weights(nested)
    assert flat.summary().keys() == printed.keys()


def test_a_callback_hears_each_update_and_can_stop_the_run():
    heard = []
    run = teeter.train("jenga", "run", callback=lambda u: heard.append(u) or u.updates < 3, **TINY)
    assert [update.updates for update in heard] == [1, 2, 3]
    assert (run.steps, run.finished, "game/turns" in heard[0].figures) == (
        heard[2].steps,
        False,
        True,
    )
    assert teeter.train("jenga", run, resume=True, steps=run.steps + 1).updates == 4


@pytest.mark.parametrize("error", [KeyboardInterrupt, ZeroDivisionError])
def test_ctrl_c_and_a_callbacks_error_reach_the_caller_once_the_run_is_saved(error):
    def fail(update):
        raise error

    with pytest.raises(error):
        teeter.train("jenga", "run", callback=fail, **TINY)
    assert teeter.train("jenga", "run", resume=True, steps=1).updates == 1


def test_one_optimiser_trains_the_network_of_each_stage_of_a_curriculum():
    run = teeter.train("jenga", "run", steps=1, curriculum=[{"until": 1, "levels": 2}], **TINY)
    first = load_file("run/state.safetensors")
    teeter.train("jenga", "whole", steps=run.steps + 1, config="run/config.toml")
    second = load_file("whole/state.safetensors")
    assert second["optimiser/header.bias:step"] == 2 * first["optimiser/header.bias:step"]
    assert not np.array_equal(first["weights/header.bias"], second["weights/header.bias"])


def test_variants_are_played_have_their_own_curves_and_resume_exactly():
    keys, updates = TINY | {"variants": [{"share": 0.5, "levels": 4, "players": 3}]}, []
    whole = teeter.train("jenga", "whole", steps=40, callback=updates.append, **keys)
    played = [{"game/turns", "variant_1/game/turns"} & set(each.figures) for each in updates]
    assert played[:2] == [{"game/turns"}, {"variant_1/game/turns"}]
    teeter.train("jenga", "parts", steps=1, **keys)
    assert weights(teeter.train("jenga", "parts", steps=40, resume=True)) == weights(whole)


def test_a_barrier_keeps_the_policy_nearer_to_uniform():
    def entropy(barrier):
        keys, updates = TINY | {"barrier": barrier, "learning_rate": 0.01}, []
        teeter.train("jenga", f"run_{barrier}", steps=30, callback=updates.append, **keys)
        return -updates[-1].figures["train/entropy_loss"]

    assert entropy(10) > entropy(0)


@pytest.mark.parametrize("network", [ChannelsLast, Lazy, Sparse])
def test_unusual_layers_learn_and_resume_exactly(network):
    keys = {"network": network, "imitation_games": 1, "imitation_epochs": 1, **TINY}
    first = teeter.train("jenga", "pieces", steps=1, **keys)
    before = load_file("pieces/policy.safetensors")
    whole = teeter.train("jenga", "whole", steps=first.steps + 1, **keys)
    assert weights(teeter.train("jenga", first, steps=whole.steps, resume=True)) == weights(whole)
    after = load_file("whole/policy.safetensors")
    assert not any(np.array_equal(before[name], after[name]) for name in before)


def test_the_callers_generators_and_threads_are_left_alone():
    def settings():
        generators = random.getstate(), np.random.get_state()[1].tobytes(), torch.get_rng_state()
        return *generators[:2], generators[2].tolist(), torch.get_num_threads(), dict(os.environ)

    teeter.train("jenga", "first", steps=1, **TINY)  # Libraries set variables as they load.
    before = settings()
    run = teeter.train("jenga", "run", steps=1, network=ByRow, threads=3, imitation_games=1, **TINY)
    teeter.evaluate("jenga", run, 1, options=SMALL)
    assert settings() == before


def test_an_own_network_gives_the_same_bits_on_workers_and_when_resumed():
    keys = {"network": ByRow, "updates_per_checkpoint": 1, "pool_share": 0.5, **TINY}
    keys["curriculum"] = [{"until": 1, "levels": 2}]
    whole = teeter.train("jenga", "whole", steps=40, **keys)
    teeter.train("jenga", "pieces", steps=1, workers=2, **keys)
    assert weights(teeter.train("jenga", "pieces", steps=40, resume=True)) == weights(whole)


def test_architectures_meet_and_a_path_needs_its_network_named(command):
    runs = [
        teeter.train("jenga", f"run{n}", steps=1, network=network, **TINY)
        for n, network in enumerate([Flat, "own_networks:ByRow", "attention"])
    ]
    result = teeter.evaluate("jenga", runs, 2, options=SMALL)
    line = "eval jenga run0 run1 run2 --option levels=3 --games 2 --workers 1 --json"
    named = "--network own_networks:ByRow --network own_networks:Flat"
    assert command(f"{line} {named}")["wins"] == result.summary()["wins"]
    refusal = command(f"{line} --network own_networks:Flat", 2)
    assert (
        "run1/policy.safetensors: these weights are for the network 'own_networks:ByRow'" in refusal
    )
    assert refusal.endswith("name that class with --network\n")


def test_a_run_is_an_agent_wherever_one_is_asked_for():
    run = teeter.train("jenga", "run", steps=1, network=Flat, **TINY)
    env = teeter.single_seat("jenga", [run, "run"], seat=0, network=Flat, **SMALL)
    observation, _ = env.reset(seed=0)
    assert run.act(observation) == teeter.agents.load(run, env).act(observation)
    rival = teeter.train("jenga", "rival", steps=1, against=run, **TINY)
    assert list(rival.against) == ["run"]
    with pytest.raises(ValueError, match="own_networks:Flat"):
        teeter.train("jenga", "rival", resume=True)
    for updates, given in enumerate([{"network": ["rows", Flat]}, {"against": run}], 2):
        rival = teeter.train("jenga", "rival", resume=True, steps=rival.steps + 1, **given)
        assert rival.updates == updates
    heir = teeter.train("jenga", "heir", start_from=run, network=Flat, minutes=1e-9, **TINY)
    assert heir.act(observation) == run.act(observation)
    with pytest.raises(ValueError, match=r"do not fit .* trained with levels=3"):
        teeter.evaluate("jenga", run)


def test_a_run_that_is_named_like_a_built_in_agent_stays_apart_from_it():
    run = teeter.train("jenga", "careful", minutes=1e-9, **TINY)
    for given in (run, Path("careful")):
        with pytest.warns(UserWarning, match="for the run, write ./careful"):
            script, policy = resolve_agents(["careful", given], run.game)
        assert (script.name, policy.name) == ("careful", "./careful")
        assert (script.factory.kind.__name__, policy.factory.architecture.name) == (
            "Careful",
            "rows",
        )


def test_a_run_keeps_its_weights_when_the_caller_moves_and_the_folder_goes_on(monkeypatch):
    early = teeter.train("jenga", "run", steps=1, **TINY)
    shutil.copytree("run", "copy")
    late = teeter.train("jenga", "run", resume=True, steps=early.steps + 1)
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    game = early.game
    then, copied, now = (resolve_agent(a, game).factory.weights for a in (early, "../copy", late))
    assert early.path == late.path == Path("../run").resolve()
    assert np.array_equal(then["header.weight"], copied["header.weight"])
    assert not np.array_equal(then["header.weight"], now["header.weight"])


def test_a_class_of_the_same_name_from_another_module_does_not_open_the_weights():
    teeter.train("jenga", "run", network=Flat, minutes=1e-9, **TINY)
    namesake = type("Flat", (Flat,), {"__module__": "others"})
    with pytest.raises(ValueError, match="for the network 'own_networks:Flat'"):
        teeter.evaluate("jenga", "run", 1, options=SMALL, network=namesake)


def test_a_network_may_mask_by_itself_and_draw_numbers_and_still_repeats():
    runs, results = [], []
    for seed in range(2):
        torch.manual_seed(seed)
        runs.append(teeter.train("jenga", f"run{seed}", network=Noisy, steps=20, **TINY))
        results.append(teeter.evaluate("jenga", runs[0], 8, options=SMALL).games)
    assert weights(runs[0]) == weights(runs[1])
    assert results[0] == results[1]


def test_a_network_may_compute_in_bfloat16_on_a_torch_device_for_numpy_minutes():
    keys = {"device": torch.device("cpu"), "minutes": np.float32(5), "imitation_games": 1}
    network = returning(lambda p, v: (p.bfloat16(), v.bfloat16()))
    assert teeter.train("jenga", "run", network=network, steps=1, **keys, **TINY).finished


def test_imitation_leaves_batch_norm_no_batch_of_one(monkeypatch):
    monkeypatch.setattr(imitation, "BATCH_SIZE", 2)
    keys = {"network": ByRow, "steps": 1, "imitation_epochs": 1, "imitation_games": 1, **TINY}
    keys["options"] = {"levels": 4, "max_turns": 1}
    counts, imitate = [], imitation.imitate
    monkeypatch.setattr(
        loop, "imitate", lambda *given: counts.append(len(given[1]["action"])) or imitate(*given)
    )
    assert teeter.train("jenga", "run", **keys).finished
    assert counts[0] in range(3, 99, 2)


def test_an_object_can_be_met_and_imitated_and_is_given_again_to_resume():
    keys = {"opponents": [First()], "opponent_share": 1, **TINY}
    run = teeter.train("jenga", "run", steps=1, teacher=First(), imitation_games=1, **keys)
    [(name, points)] = run.against.items()
    assert (name[:12], points != 0.5) == ("First object", True)
    with pytest.raises(ValueError, match="was an object, which no file can hold"):
        teeter.train("jenga", "run", resume=True)
    again = teeter.train("jenga", "run", resume=True, steps=run.steps + 1, opponents=[First()])
    assert again.updates == 2


def locked():
    agent = First()
    agent.lock = threading.Lock()
    return agent


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"network": returning(lambda p, v: (p[:, 1:], v))}, r"\(3, 42\) and \(3,\) .* \(3, 41\)"),
        ({"network": returning(lambda p, v: (p, p))}, r"gave \(3, 42\) and \(3, 42\)"),
        ({"network": returning(lambda p, v: p)}, r"should return \(logits, values\)"),
        ({"network": returning(lambda p, v: (p.squeeze(), v))}, "for a batch of 1"),
        ({"network": returning(lambda p, v: (p.numpy(), v))}, "gave ndarray"),
        ({"network": returning(lambda p, v: p @ p)}, "raised RuntimeError on observations"),
        ({"network": returning(lambda p, v: (p * torch.nan, v))}, "logits that are NaN"),
        ({"network": returning(lambda p, v: (p, v / 0))}, "values that are NaN or infinite"),
        ({"network": returning(lambda p, v: (p.long(), v))}, "logits of torch.int64"),
        ({"network": returning(lambda p, v: (p.detach(), v))}, "logits that are detached"),
        ({"network": returning(lambda p, v: (p, v.detach()))}, "values that are detached"),
        ({"network": Coarse}, "as torch.bfloat16, which a weights file cannot"),
        ({"network": Idle}, 'never calls the lazy layer that holds "unused.weight"'),
        ({"algorithm": "dqn"}, 'unknown algorithm "dqn"; choose from ppo, search'),
        ({"network": nn.Linear}, r"raised TypeError when it was made as Net\(layout\)"),
        ({"network": nn.Linear(1, 1)}, "a network is a class"),
        ({"network": First}, "not a torch.nn.Module"),
        ({"network": Flat, "width": 8}, "width is for the built-in networks"),
        ({"network": "attention", "width": 6}, "multiple of 4"),
        ({"network": Flat, "curriculum": [{"until": 9, "levels": 2}]}, "stage 1 of the curriculum"),
        ({"network": "attention", "start_from": "trained"}, "has the network rows of width 64"),
        ({"against": locked(), "workers": 2}, '"First object" cannot be sent to a worker'),
        ({"opponents": [5]}, "a class or an object with a method act"),
        ({"device": "cuda:99"}, 'cannot train on the device "cuda:99"'),
        ({"levels": 3}, "an option of the game"),
        ({"step": 3}, 'did you mean "steps"'),
        ({"callback": 3}, "callback"),
        ({"progress": True}, "progress is a function"),
        ({"config": {}}, "config is a path"),
        ({"out": None}, "out is a path"),
        ({"cluster": 3}, "cluster is an address"),
        ({"minutes": "3"}, "minutes must be above 0"),
    ],
)
def test_what_cannot_work_gets_one_error_before_anything_is_written(arguments, message):
    with pytest.raises(ValueError, match=message):
        teeter.train("jenga", steps=1, **{"out": "run", **TINY, **arguments})
    assert not Path("run").exists()


def test_a_scripts_network_is_found_in_the_module_that_it_is_later_imported_from(command):
    Path("mine.py").write_text(
        "import teeter, own_networks\n"
        "class Net(own_networks.Flat): ...\n"
        "if __name__ == '__main__':\n"
        f"    teeter.train('jenga', 'run', network=Net, steps=1, **{TINY})\n"
    )
    runpy.run_path("mine.py", run_name="__main__")
    line = "train jenga --out run --resume --steps 30 --workers 1 --json"
    assert command(line, 2).endswith("name that class with --network\n")
    assert command(f"{line} --network mine:Net")["updates"] > 1
