"""An event loop whose time jumps to the next timer, and which has no threads, so that a seed replays exactly."""

import asyncio
import selectors

EPOCH = 1_800_000_000.0


class _Jumping(selectors.SelectSelector):
    now = 0.0

    def select(self, timeout=None):
        assert timeout is not None, "everything waits, and no timer is set"
        self.now += timeout
        return []


class VirtualLoop(asyncio.SelectorEventLoop):
    def __init__(self):
        self._jumping, self.skew = _Jumping(), 0.0
        super().__init__(self._jumping)

    def time(self):
        return self._jumping.now

    def wall_time(self):
        """Which can be set, as a machine's can."""
        return EPOCH + self.time() + self.skew

    def run_in_executor(self, executor, function, *arguments):
        done = self.create_future()
        try:
            self.call_soon(_settle, done, function(*arguments))
        except Exception as error:
            done.set_exception(error)
        return done


def _settle(future, result):
    if not future.done():
        future.set_result(result)
