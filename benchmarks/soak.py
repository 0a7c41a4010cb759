"""Kills the real `labhand serve` again and again, while all that it leans on fails in turn. See docs/faults.md.

Run it by name, as root: python -m benchmarks.soak
"""

import argparse
import itertools
import random
import threading
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor

from benchmarks import soak_faults, soak_rig
from benchmarks.soak_audit import Audit, accounted
from labhand.cli.common import interrupt_on_signals
from tests import toy

WIPE_EVERY, TEAR_EVERY, ASK_EVERY = 5, 3, 4  # kills
PATIENCE = 600  # seconds for the campaigns to end, once the faults have
AT_REST = {"labhand:done", "labhand:failed", "labhand:stopped"}


class Soak:
    def __init__(self, lab, options):
        self.lab, self.options, self.rng = lab, options, random.Random(options.seed)
        self.done, self.full, self.exits = Counter(), defaultdict(list), []
        self._calm, self._seen_to = threading.Event(), set()
        clusters = ("near", "far", "far", "near", "far", "near", "near", "far")
        self._next = zip(itertools.cycle(options.kinds), itertools.cycle(clusters))

    def storm(self):
        with ThreadPoolExecutor() as threads:
            rngs = [random.Random(self.rng.random()) for _ in soak_faults.OUTAGES]
            groups = [threads.submit(self._outages, *one) for one in zip(soak_faults.OUTAGES, rngs, strict=True)]
            try:
                while self.done["kill -9"] < self.options.kills:
                    self._one_life()
            finally:
                self._calm.set()
        for group in groups:
            group.result()

    def calm(self):
        def is_over():
            self._tend()
            if not self.lab.process.is_alive():
                self._note_exit()
                self.lab.start()
            time.sleep(0.5)
            return not self._open() and self._all_is_shown()

        self.lab.start()
        toy.eventually(is_over, self.options.patience)
        self.lab.process.terminate()
        self.lab.process.join()
        began = {folder for _, folder in self.lab.marks.heard}
        toy.eventually(lambda: time.sleep(1) or len(accounted()[0]) >= len(began))  # slurmdbd may be catching up

    def _one_life(self):
        lab, rng, number = self.lab, self.rng, self.done["kill -9"] + 1
        while len(self._open()) < self.options.at_once:
            lab.open_campaign(*next(self._next))
        self._tend()
        if number % ASK_EVERY == 0:
            lab.say(rng.choice(self._open() or lab.issues), "/status")
            self.done["/status"] += 1
        lab.start()
        lab.process.join(rng.expovariate(1 / self.options.mean_life))
        if not lab.process.is_alive():
            self._note_exit()
            time.sleep(1)
            return
        lab.kill()
        self.done["kill -9"] += 1
        if number % WIPE_EVERY == 0:
            soak_faults.wipe(lab)
            self.done["disk wiped"] += 1
        if number % TEAR_EVERY == 0:
            self.done["torn last line"] += soak_faults.tear(lab, rng)
        if number % 10 == 0:
            print(f"{number} kills, {len(lab.issues)} campaigns, {len(lab.marks.heard) // 2} jobs", flush=True)

    def _note_exit(self):
        """It may refuse to start on a full disk, and has no other reason to leave."""
        last = self.lab.log.read_text().splitlines()[-1]
        if "The lease in" in last and "No space left" in last:
            self.done["starts refused for a full disk"] += 1
        else:
            self.exits.append(last)

    def _outages(self, group, rng):
        """Each comes once before any comes again, and at least once."""
        longest = self.options.longest_outage
        for turn in itertools.count():
            for name in rng.sample(list(group), len(group)):
                if self._calm.wait(rng.uniform(0, 3 * longest)) and turn:
                    return
                since = time.time()
                soak_faults.suffer(group[name], self.lab, rng.uniform(longest / 10, longest))
                self.full[name.removeprefix("full disk: ")].append((since, time.time()))
                self.done[name] += 1

    def _open(self):
        return [issue for issue in self.lab.issues if not AT_REST.intersection(issue.state_labels)]

    def _tend(self):
        """As the owners do: they close pull requests, and resume what has paused for them."""
        for pull in list(self.lab.repo.pulls.values()):
            if pull.number not in self._seen_to:
                self._seen_to.add(pull.number)
                self.lab.ada.patch(f"/repos/lab/toy/pulls/{pull.number}", json={"state": "closed"}).raise_for_status()
        for issue in self._open():
            for notice in issue.bot_comments:
                if notice.startswith("<!-- labhand:paused") and notice not in self._seen_to:
                    self._seen_to.add(notice)
                    self.lab.say(issue, "/resume")
                    self.done["/resume after a pause"] += 1
                    print(f"#{issue.number}", " ".join(notice.split()[3:])[:200], flush=True)

    def _all_is_shown(self):
        requests = self.lab.hub.requests
        start = len(requests)
        time.sleep(4)
        return requests[start:] and all(request.status == 304 for request in requests[start:])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--mean-life", type=float, default=4.5, metavar="SECONDS", help="from a start to its kill")
    parser.add_argument("--kinds", nargs="+", choices=soak_rig.BRIEFS, default=list(soak_rig.BRIEFS))
    parser.add_argument("--at-once", type=int, default=5, help="campaigns")
    parser.add_argument("--longest-outage", type=float, default=15, metavar="SECONDS")
    parser.add_argument("--patience", type=float, default=PATIENCE, metavar="SECONDS")
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    parser.add_argument("--port", type=int, default=17910, help="the first of the testbed's seven")
    options, started = parser.parse_args(), time.monotonic()
    interrupt_on_signals()  # so that the testbed is taken down
    print(f"Seed {options.seed}", flush=True)
    with soak_rig.rig(options.port) as lab:
        soak = Soak(lab, options)
        soak.storm()
        soak.calm()
        audit = Audit(lab, soak.full)
        breaches = audit.breaches | {"exits of its own": soak.exits}
        for name, count in (*sorted(soak.done.items()), *sorted(audit.counts.items())):
            print(f"{count:6}  {name}")
        for name, found in breaches.items():
            print(f"{len(found):6}  {name}", *found[:10], sep="\n        ")
        print(f"In {time.monotonic() - started:.0f} s")
        if any(breaches.values()):
            raise SystemExit(1)


if __name__ == "__main__":
    main()
