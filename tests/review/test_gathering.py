import time
from contextlib import closing
from dataclasses import replace

from ls_tempura.demo.sample import read_sample
from ls_tempura.live.registry import LiveSources
from ls_tempura.sources.opening import open_origin
from tests.web.support import QUICK, eventually, settled


def test_expected_labels_wait_for_their_turn_and_a_surprising_one_does_not(tmp_path, monkeypatch):
    sample, path = read_sample(), tmp_path / "queries.csv"
    sample = sample.loc[sample["label"].isin(["weather", "recipe"]), ["text", "label"]].reset_index(drop=True)

    def save(*labels):
        sample.assign(label=[*sample["label"][:-3], *labels]).to_csv(tmp_path / "next.csv", index=False)
        (tmp_path / "next.csv").replace(path)

    sample.loc[len(sample) - 3 :, "text"] = [f"will it rain in {city} today" for city in ("Oslo", "Lima", "Rome")]
    save("", "", "")
    with closing(LiveSources(pace=replace(QUICK, poll=0.05, gather=3600))) as sources:
        live = sources.follow(open_origin(str(path)))
        settled(live)
        save("weather", "", "")
        eventually(lambda: not live.has_changed())
        time.sleep(0.3)
        assert (live.state, live.snapshot.version) == ("ready", 1)
        save("weather", "recipe", "")
        assert "will it rain in Lima today" in settled(live, after=1).flags()["text"].tolist()
        monkeypatch.setattr(live, "_pace", replace(QUICK, gather=0.001))
        save("weather", "recipe", "weather")
        assert settled(live, after=2).analysis.corpus.table["label"].iloc[-1] == "weather"
