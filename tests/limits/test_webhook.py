import pytest

from tests.github_edges.test_webhooks import Hook, signed


@pytest.mark.slow
async def test_an_endless_or_bottomless_delivery_is_refused(capped, tmp_path):
    async def larger_than_the_cap():
        for _ in range(300):
            yield b" " * (1 << 20)

    hook, deep = Hook(tmp_path), b"[" * 100_000
    async with hook.listening():
        with capped(megabytes=100):
            assert await hook.post(larger_than_the_cap(), signed(b"")) == 413
            assert await hook.post(deep, signed(deep)) == 400
    assert hook.hints == []
