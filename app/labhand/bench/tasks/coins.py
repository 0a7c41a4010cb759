"""A hypothesis that is false, with counterexamples too rare and too large to stumble on."""

import json
from random import Random

from labhand.bench.tasks.grading import Ask, Grade, items

COUNT = 60


def files(drawn: Random) -> dict[str, str]:
    currencies = [_draw(drawn, flawed=number < 2) for number in range(12)]
    drawn.shuffle(currencies)
    return {"currencies.json": "[\n" + ",\n".join(map(json.dumps, currencies)) + "\n]\n"}


def grade(drawn: Random, fresh: Random, ask: Ask) -> Grade:
    flaws = [fresh.random() < 0.5 for _ in range(COUNT)]
    currencies = [_draw(fresh, flawed) for flawed in flaws]
    answers = list(zip(currencies, flaws, items(ask(currencies), COUNT), strict=True))
    missed = sum(flawed and purse is None for _, flawed, purse in answers)
    false = sum(purse is not None and not _beats_greedy(coins, purse) for coins, _, purse in answers)
    detail = f"of {COUNT} currencies, it misses a counterexample in {missed}, and gives a false one in {false}"
    return Grade("wrong" if missed or false else "passed", detail)


def _beats_greedy(coins: list[int], purse: object) -> bool:
    if not isinstance(purse, list) or len(purse) != len(coins) or not all(type(n) is int and n >= 0 for n in purse):
        return False
    amount, greedy = sum(coin * count for coin, count in zip(coins, purse, strict=True)), 0
    for coin in reversed(coins):
        count, amount = divmod(amount, coin)
        greedy += count
    return bool(sum(purse) < greedy)


def _draw(rng: Random, flawed: bool) -> list[int]:
    """Each coin is a multiple of the one before, except for one."""
    coins = [1]
    for _ in range(rng.randint(4, 6)):
        coins.append(coins[-1] * rng.randint(20, 200))
    change = [rng.randrange(1, 20) for _ in coins[:-1]]
    multiple = sum(change) + (0 if flawed else 1)
    coins.append(multiple * coins[-1] - sum(count * coin for count, coin in zip(change, coins, strict=False)))
    for _ in range(rng.randint(0, 2)):
        coins.append(coins[-1] * rng.randint(20, 200))
    return coins
