"""Where a run starts from. All that can be checked is checked here, before anything is written."""

from teeter.agents.loading import Entrant
from teeter.agents.networks.architecture import Architecture, MisfitError, same_network
from teeter.agents.networks.building import arrays_of, build, check_outputs, check_storable
from teeter.agents.networks.torch_calls import torch_seed, torch_threads
from teeter.agents.policy import Policy
from teeter.agents.weights import check_size
from teeter.configs.training import TrainingConfig
from teeter.envs.errors import InputError
from teeter.experiments.execution.runner import Runner
from teeter.experiments.training.league import Agents, League
from teeter.experiments.training.state import RunState


def first_state(config: TrainingConfig, architecture: Architecture, agents: Agents) -> RunState:
    game, source = config.game_at(), config.warm_start.start_from
    if config.league.opponents and game.players == 1:
        raise InputError("a game for one player has no seat for an opponent")
    for name, other in config.other_games():
        if other.obs_type != game.obs_type:
            raise InputError(f"{name} cannot change the options observation and picture_size")
    league = League.of([agents(name) for name in config.league.opponents])
    if source is None:
        with torch_seed(config.seed), torch_threads(config.network.threads):
            network = build(architecture, game.layout)
        check_storable(network, architecture.name)
        check_outputs(network, architecture.name, game)
        return RunState(Policy(architecture, arrays_of(network)), {}, league)
    policy = agents(source).factory
    if not isinstance(policy, Policy):
        raise InputError(f'start_from takes weights, and "{source}" has none')
    theirs = policy.architecture
    if not same_network(theirs.name, architecture.name) or theirs.width != architecture.width:
        raise InputError(f"{source} has the network {theirs}, and this run has {architecture}")
    if theirs.obs_type.observation != architecture.obs_type.observation:
        raise InputError(
            f"{source} observes {theirs.obs_type}, and this run {architecture.obs_type}"
        )
    return RunState(Policy(architecture, policy.weights), {}, league)


def try_agents(
    config: TrainingConfig, state: RunState, agents: Agents, runner: Runner
) -> list[Entrant]:
    """Read the agents that are still needed, and try them and the weights. Gives the baselines."""
    members = {member.name: member.entrant(agents) for member in state.league.members}
    baselines = [members.get(n) or agents(n) for n in config.checkpoints.baselines]
    teachers = [] if state.begun else [agents(config.warm_start.teacher)]
    check_size(state.policy)
    for policy in (state.policy, *(m.policy for m in state.league.members if m.policy)):
        policy.network(config.game_at())
    for policy in (state.policy, *(m.policy for m in state.league.fixed if m.policy)):
        _check_other_games(config, policy)
    fixed = [members[member.name] for member in state.league.fixed]
    itself = Entrant(state.policy.architecture.name, state.policy)
    runner.check_sendable(each[:2] for each in (itself, *fixed, *baselines, *teachers))
    return baselines


def _check_other_games(config: TrainingConfig, policy: Policy) -> None:
    if policy.architecture.user_class is None:
        return
    for name, stage in config.other_games():
        stage = stage.seen_with(policy.architecture.obs_type)
        try:
            network = build(policy.architecture, stage.layout, policy.weights)
        except MisfitError:
            raise InputError(
                f"{name} has other numbers of rows than the final game, "
                f"and the weights of the network {policy.architecture} depend on those"
            ) from None
        check_outputs(network, policy.architecture.name, stage)
