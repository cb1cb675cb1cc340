import json
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

import evomine as em
from evomine.cli.cache import cache_compilations
from evomine.cli.options import Engine

if TYPE_CHECKING:
    from evomine.display.result import Result


def demo(*, as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False, engine: Engine) -> None:
    """Run all four methods on simulated data."""
    cache_compilations()
    if as_json:
        results = {name: result.to_dict() for name, _, result in _results(engine)}
        runs = [result["run"] for result in results.values()]
        run = runs[0] | {
            "settings": {"profile": engine.profile},
            "evaluations": sum(run["evaluations"] for run in runs),
        }
        print(json.dumps({"simulated": True, **results, "run": run}, indent=2))
        return
    print("All data below is simulated. Each method is compiled the first time, which takes some seconds.", flush=True)
    for name, story, result in _results(engine):
        print(f"\n== evomine {name}: simulated {story} ==\n\n{result}", flush=True)


def _results(engine: Engine) -> Iterator[tuple[str, str, "Result"]]:
    from evomine.base.errors import check_seed
    from evomine.classify.evaluation import evaluate
    from evomine.data import simulated

    seed, options = check_seed(engine.seed), engine.chosen()
    yield "summarize", "room temperature, hourly", em.summarize(simulated.room_temperature(seed), **options)
    model = em.WPAAClassifier(profile=engine.profile, random_state=seed, device=engine.device)
    training = simulated.labelled_curves(seed)
    scores = evaluate(model.fit(*training), *simulated.labelled_curves(seed + 1, count=300), training=training)
    yield "classify", "curves whose classes differ near sample 64", scores
    yield "patterns", "pulses and double waves", em.find_patterns(simulated.recurring_shapes(seed), **options)
    yield "rules", "daily bike hires", em.mine_rules(simulated.bike_hires(seed), targets="hires", **options)
