from types import SimpleNamespace

from followspot.trackers import runtime


def test_a_graph_runs_on_as_many_threads_as_are_quicker(monkeypatch):
    now, cost = [0.0], {}

    def session(_path, threads=1, _provider=None):
        def run(_outputs, _feed):
            now[0] += cost[threads]
            return threads

        return SimpleNamespace(run=run)

    monkeypatch.setattr(runtime, "load_graph", session)
    monkeypatch.setattr(runtime, "time", SimpleNamespace(perf_counter=lambda: now[0]))
    graph = runtime.AdaptiveGraph(runtime.WEIGHTS, 4, runtime.CPU)
    for shared, expected in (0.6, 4), (2.0, 1), (0.6, 4):
        cost.update({1: 1.0, 4: shared})
        assert [graph.run({}) for _ in range(300)][-96:].count(expected) == 93
