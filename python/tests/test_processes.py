"""The GIL, Ctrl-C, forks, imports, and the command that the package installs."""

import signal
import subprocess
from importlib.metadata import version

import pytest

import kbann

PRELUDE = """if True:
    import os, signal, threading, time
    import numpy as np
    import kbann
    theory = kbann.Theory("input a, b: number. output y: bool. y if a > b.")
    X = np.random.default_rng(0).random((100_000, 2))
    y = X[:, 0] > X[:, 1]
"""


@pytest.mark.parametrize(
    "work",
    [
        "classifier.set_params(batch=1, epochs=65_535).fit(X, y)",
        "classifier.predict(np.broadcast_to(X[0], (300_000_000, 2)))",
    ],
)
def test_long_work_lets_other_threads_run_and_stops_on_ctrl_c(python, work):
    """The work would take many minutes, and the signal comes from a Python thread once it has used some CPU time."""
    code = f"""
    classifier = kbann.KbannClassifier(theory, columns=["a", "b"], recipe="plain", hidden=4000, epochs=1)
    classifier.fit(X[:9], y[:9])
    before = classifier.predict_proba(X[:9])
    def interrupt(start):
        while time.process_time() < start + 0.5:
            time.sleep(0.01)
        os.kill(os.getpid(), signal.SIGINT)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        threading.Thread(target=interrupt, args=[time.process_time()]).start()
        {work}
    except KeyboardInterrupt:
        print("stopped", np.array_equal(classifier.predict_proba(X[:9]), before))
    """
    assert python(PRELUDE + code) == "stopped True\n"


def test_a_forked_process_can_train_and_predict(python):
    code = """
    import multiprocessing
    def work(_):
        return int(kbann.KbannClassifier(theory, columns=["a", "b"]).fit(X[:100], y[:100]).predict(X).sum())
    in_parent = work(0)
    with multiprocessing.get_context("fork").Pool(2) as pool:
        print(pool.map(work, [1, 2]) == [in_parent] * 2)
    """
    assert python(PRELUDE + code) == "True\n"


def test_only_what_is_used_is_imported(python):
    code = """if True:
        import sys, kbann
        heavy = lambda: [name for name in ["numpy", "sklearn", "pandas", "polars", "pyarrow"] if name in sys.modules]
        print(heavy())
        kbann.Theory("input x: number. output y: bool.").predict([[1]])
        print(heavy())
    """
    assert python(code) == "[]\n['numpy']\n"


def test_the_command_has_the_package_s_version(command):
    assert command("--version").split() == ["kbann", kbann.__version__] == ["kbann", version("kbann")]


@pytest.mark.parametrize(("line", "code"), [("check absent.rules", 1), ("chekc", 2)])
def test_the_command_s_exit_codes(program, line, code):
    finished = subprocess.run([program, *line.split()], capture_output=True, text=True)
    assert finished.returncode == code and finished.stderr.startswith("error: ")


def start_predicting(program, scratch, output):
    """The command, reading from a pipe, with nobody at the other end of its standard output."""
    (scratch / "a.rules").write_text("input x: number. output y: bool. y if x > 0.")
    process = subprocess.Popen(
        [program, "predict", "a.rules", "-", "-o", output],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    process.stdout.close()
    return process


def test_ctrl_c_ends_the_command_quietly(program, scratch):
    with start_predicting(program, scratch, "answers.csv") as process:
        # The write ends only once the command is reading, since it is more than a pipe holds.
        process.stdin.write(b"x\n" + b"1\n" * 1_000_000)
        process.stdin.flush()
        process.send_signal(signal.SIGINT)
        assert (process.wait(600), process.stderr.read()) == (-signal.SIGINT, b"")
    assert not (scratch / "answers.csv").exists()


def test_a_closed_pipe_ends_the_command_quietly(program, scratch):
    with start_predicting(program, scratch, "-") as process:
        process.stdin.write(b"x\n1\n")
        process.stdin.close()
        assert (process.wait(600), process.stderr.read()) == (0, b"")
