"""Every option either acts or is refused. They are found from the signatures, so a new one fails until it is listed."""

import functools
import inspect

import numpy as np
import pandas as pd
import pytest

import kbann
from kbann import IntegratingClassifier, KbannClassifier, Model, RulesClassifier, Theory

RULES = Theory("input a, b, c: number. output y: bool. y if a > 0.6 and b < 0.9.")
OTHER = Theory("input a, b, c: number. output y: bool. y if c > 0.7.")
X = pd.DataFrame(np.random.default_rng(0).random((90, 3)), columns=list("abc"))
Y = ((X["a"] + X["c"] / 2 > 0.7) ^ (np.arange(90) % 9 == 0)).to_numpy()
X.loc[0, "a"] = np.nan
MODEL = KbannClassifier(RULES, recipe="network").fit(X, Y).model_

# For each option, a value that is not the default.
VALUES = {
    "as_score": True,
    "batch": 7,
    "by": Y,
    "class_weight": {True: 5},
    "daid": True,
    "data_name": "trial",
    "detail": True,
    "dialect": "sqlite",
    "epochs": 2,
    "experts": [OTHER, "mlp:1"],
    "fallback": True,
    "freeze": True,
    "gate_hidden": 2,
    "groups": Y,
    "hidden": 2,
    "hierarchy": 2,
    "keep": ["b"],
    "label": "a",
    "learn": True,
    "max_edits": 0,
    "max_rate": {True: 0.1},
    "method": "tree",
    "min_recall": {False: 0.999},
    "omega": 3.0,
    "only": ["added-default"],
    "penalty": 20.0,
    "outcome": "y",
    "random_state": 5,
    "rate": 0.2,
    "recipe": "classic",
    "row": 3,
    "sample_weight": 1 + 9 * Y,
    "score": "c",
    "seed": 5,
    "table": "trial",
    "theory": OTHER,
    "top": 0,
    "y": ~Y,
    # These two change no result, so each has a value that is refused where the option is read.
    "n_jobs": 0,
    "columns": ["c", "b", "a"],
}
# With nothing to choose at random, every seed rightly gives one result.
SEEDS = {"random_state", "seed"}
BOUNDS = {"min_recall", "max_rate"}


def options(function):
    parameters = inspect.signature(function).parameters.values()
    return [own.name for own in parameters if own.default is not own.empty and own.name != "deep"]


def outcome(call, **arguments):
    try:
        result = call(**arguments)
    except kbann.KbannError as error:
        return error
    return result.tolist() if hasattr(result, "tolist") else result


def check(call, option, values=VALUES):
    usual, other = outcome(call), outcome(call, **{option: values[option]})
    assert not isinstance(usual, Exception)
    if isinstance(other, Exception):
        assert f"`{option}`" in str(other) or (option in BOUNDS and "cannot be met" in str(other))
    elif option not in SEEDS:
        assert repr(other) != repr(usual)


SETTINGS = [
    *((KbannClassifier, {"theory": RULES, "recipe": own}) for own in ["auto", "network", "classic", "plain"]),
    *(
        (IntegratingClassifier, {"experts": experts, "method": method})
        for experts in [[RULES, OTHER], [MODEL, "mlp:2"]]
        for method in ["auto", "competitive", "cooperative", "tree"]
    ),
    (RulesClassifier, {"theory": RULES, "fallback": False}),
]


def fit(setting, **arguments):
    kind, parameters = SETTINGS[setting]
    of_fit = {name: arguments.pop(name) for name in options(kind.fit) if name in arguments}
    classifier = kind(**parameters | arguments).fit(X, Y, **of_fit)
    return hash(classifier.model_), classifier.predict(X).tolist()


usual_fit = functools.cache(fit)


@pytest.mark.parametrize(
    ("setting", "option"),
    [
        (setting, option)
        for setting, (kind, parameters) in enumerate(SETTINGS)
        for option in options(kind) + options(kind.fit)
        if option not in ("recipe", "method") or parameters[option] == "auto"
    ],
)
def test_the_options_of_a_classifier(setting, option):
    check(lambda **arguments: fit(setting, **arguments) if arguments else usual_fit(setting), option)


def test_the_seed_acts_where_there_is_chance():
    for setting in [0, 3, 9]:
        assert fit(setting, random_state=5) != usual_fit(setting)
    assert len({RULES.refine(X, Y, seed=seed).json for seed in range(4)}) > 1


FITTED = {
    Theory: RULES,
    Model: MODEL,
    KbannClassifier: KbannClassifier(RULES, recipe="network").fit(X, Y),
    RulesClassifier: RulesClassifier(RULES, fallback=False).fit(X, Y),
    IntegratingClassifier: IntegratingClassifier([RULES, OTHER], method="tree").fit(X, Y),
}


def methods(kind):
    apart = {"fit", "scan", "from_sql", "from_decision_table"}
    own = [(name, it) for name, it in inspect.getmembers(kind, inspect.isroutine) if name not in apart]
    return [(name, it) for name, it in own if name[0] != "_" and it.__module__.startswith("kbann")]


@pytest.mark.parametrize(
    ("kind", "method", "option"),
    [(kind, name, option) for kind in FITTED for name, function in methods(kind) for option in options(function)],
)
def test_the_options_of_a_method(kind, method, option, tmp_path):
    if (kind, method) == (RulesClassifier, "contributions"):
        pytest.skip("a theory has no log-odds")
    function, path = getattr(FITTED[kind], method), tmp_path / "saved"
    if option == "detail" and kind in (Theory, RulesClassifier):
        # Only a long proof is cut short.
        long = Theory("input a, b, c: number. output y: bool." + "".join(f" y if b > {n}." for n in range(1, 60)))
        function = long.explain if kind is Theory else RulesClassifier(long).fit(X, Y).explain
    FITTED[kind].save(path)
    given = {"X": X.assign(y=Y), "path": path, "other": OTHER, "names": []}
    given = {name: value for name, value in given.items() if name in inspect.signature(function).parameters}
    check(lambda **arguments: function(**given, **arguments), option)


@pytest.mark.parametrize("option", options(Theory.scan))
def test_the_options_of_a_scan(option):
    box = Theory('input s: dna[1..3]. output y: bool. let fit = matches(s[1], "AAT"). y if fit >= 2.')
    if option == "threshold":
        box = (
            KbannClassifier(box, recipe="network").fit(["AAT", "AAC", "CGC", "GGG"], [True, True, False, False]).model_
        )
    values = {"threshold": 1e-6, "classes": ["false"], "score": "fit", "strand": "+", "n_jobs": 0}
    values |= dict.fromkeys(["non_overlapping", "best", "skip_masked"], True)
    check(lambda **arguments: box.scan(["AAATTcgaatAAT"], **arguments).hits, option, values)


@pytest.mark.parametrize(
    ("method", "option"),
    [(method, option) for method in [Theory.from_sql, Theory.from_decision_table] for option in options(method)],
)
def test_the_options_of_an_import(method, option, tmp_path):
    (tmp_path / "table.csv").write_text("b;answer\n> 0.5;no\n-;yes\n")
    source = "CASE WHEN b > 0.5 THEN 'no' ELSE 'yes' END" if method == Theory.from_sql else tmp_path / "table.csv"
    values = {"X": X.rename(columns=str.upper), "label": "offer", "sheet": "rules", "assume_complete": True}
    check(lambda **arguments: method(source, **{"X": X} | arguments).text, option, values | {"decimal": "comma"})


def test_nothing_with_options_is_left_out():
    public = {getattr(kbann, name) for name in kbann.__all__}
    ours = [
        own
        for own in public - set(FITTED)
        if callable(own) and not (inspect.isclass(own) and issubclass(own, Exception))
    ]
    assert not [own for own in ours if options(own)]
    assert options(Theory) == ["name"] and Theory(RULES.text, name="mine").name == "mine"
