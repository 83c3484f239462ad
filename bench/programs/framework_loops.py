"""Loops that keep the host busy launching: framework_loops.py train|decode|graph|jax [profiled].

It says when it is ready. Each line of its input is then a number of seconds to run for, and it answers with
the mean seconds of a step. So many can start together, and then take turns.
"""

from __future__ import annotations

import contextlib
import importlib
import os
import sys
import time
from collections.abc import Callable
from typing import Any

Step = Callable[[], object]
WORDS, WIDTH = 8000, 512


def transformer(torch: Any) -> Any:
    layers = [torch.nn.TransformerEncoderLayer(WIDTH, 8, 4 * WIDTH, batch_first=True) for _ in range(6)]
    return torch.nn.Sequential(
        torch.nn.Embedding(WORDS, WIDTH), *layers, torch.nn.Linear(WIDTH, WORDS)
    ).cuda()


def train() -> Step:
    torch = importlib.import_module("torch")
    model = transformer(torch)
    optimiser = torch.optim.AdamW(model.parameters())
    inputs, targets = torch.randint(WORDS, (2, 32, 256), device="cuda")

    def step() -> object:
        with torch.autocast("cuda", torch.bfloat16):
            loss = torch.nn.functional.cross_entropy(model(inputs).flatten(0, 1), targets.flatten())
        loss.backward()
        optimiser.step()
        optimiser.zero_grad()
        return loss.item()

    return step


def decoder(torch: Any) -> tuple[Any, Step]:
    """A token, and what replaces it by the next, attending to a cache of keys and values."""
    torch.set_grad_enabled(False)
    model = transformer(torch).bfloat16()
    cache = torch.randn(2, 1, 8, 256, WIDTH // 8, device="cuda").bfloat16()
    token = torch.zeros(1, 1, dtype=torch.long, device="cuda")

    def advance() -> object:
        state = model[0](token)
        for layer in model[1:-1]:
            parts = torch.nn.functional.linear(layer.norm1(state), layer.self_attn.in_proj_weight)
            parts = parts.view(3, 1, 8, 1, -1)
            cache[..., -1:, :] = parts[1:]
            seen = torch.nn.functional.scaled_dot_product_attention(parts[0], cache[0], cache[1])
            state = state + layer.self_attn.out_proj(seen.view(1, 1, -1))
            state = state + layer.linear2(layer.linear1(layer.norm2(state)).relu())
        return token.copy_(model[-1](state).argmax(-1))

    return token, advance


def decode() -> Step:
    token, advance = decoder(importlib.import_module("torch"))
    return lambda: (advance(), token.item())


def graph() -> Step:
    torch = importlib.import_module("torch")
    token, advance = decoder(torch)
    advance()
    captured = torch.cuda.CUDAGraph()
    with torch.cuda.graph(captured):
        advance()
    return lambda: (captured.replay(), token.item())


def jax() -> Step:
    jax = importlib.import_module("jax")
    keys = jax.random.split(jax.random.key(0), 13)
    weights = [jax.random.normal(key, (WIDTH, WIDTH)) / WIDTH**0.5 for key in keys[1:]]
    batch = jax.random.normal(keys[0], (2048, WIDTH))

    def loss(layers: Any, values: Any) -> Any:
        for layer in layers:
            values = values + jax.nn.gelu(jax.nn.standardize(values) @ layer)
        return (values**2).mean()

    def update(layers: Any, values: Any) -> Any:
        error, slopes = jax.value_and_grad(loss)(layers, values)
        return error, [layer - slope / 1000 for layer, slope in zip(layers, slopes)]

    compiled = jax.jit(update)

    def step() -> object:
        error, weights[:] = compiled(weights, batch)
        return float(error)

    return step


def seconds_each(step: Step, seconds: float) -> float:
    step()
    start, steps = time.perf_counter(), 0
    while time.perf_counter() < start + seconds:
        step()
        steps += 1
    return (time.perf_counter() - start) / steps


def main() -> None:
    step = {loop.__name__: loop for loop in (train, decode, graph, jax)}[sys.argv[1]]()
    for _ in range(3):
        step()
    print("ready", flush=True)
    line = sys.stdin.readline()
    cores = sorted(os.sched_getaffinity(0))[-2:]  # with more, runs differ by which they land on
    for thread in os.listdir("/proc/self/task"):
        with contextlib.suppress(ProcessLookupError):
            os.sched_setaffinity(int(thread), cores)
    if sys.argv[2:]:
        importlib.import_module("torch").profiler.profile(with_stack=True).start()
    while line:
        print(seconds_each(step, float(line)), flush=True)
        line = sys.stdin.readline()
    os._exit(0)  # torch.profiler would now take many seconds to sort out its events


main()
