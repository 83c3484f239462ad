"""Gives a real GPU work through a framework. The tests find lines by the comments at their ends."""

import sys


def train():
    import torch

    model = torch.nn.Sequential(
        torch.nn.Linear(1024, 4096), torch.nn.ReLU(), torch.nn.Linear(4096, 10)
    ).cuda()
    optimiser = torch.optim.Adam(model.parameters())
    for _ in range(100):
        with torch.cuda.nvtx.range("step"):
            batch = torch.randn(512, 1024).cuda()  # load
            loss = model(batch).square().mean()  # forward
            optimiser.zero_grad()
            loss.backward()  # backward
            optimiser.step()  # optimise
            loss.item()


def two_lines():
    import torch

    small, large = torch.ones(8, device="cuda"), torch.ones(1 << 16, device="cuda")
    for i in range(60000):
        small.sin_()  # small
        if i % 3 == 0:
            small.sin_()  # third
        large.sin_()  # large
    torch.cuda.synchronize()


def profile_itself(is_late=True):
    import torch

    if is_late:
        torch.ones(8, device="cuda").sin().cpu()
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profiler:
        values = torch.ones(8, device="cuda")
        for _ in range(25):
            values.cos_()
        torch.cuda.synchronize()
    print(sum(row.count for row in profiler.key_averages() if "cos_kernel" in row.key))


def profile_itself_first():
    profile_itself(is_late=False)


def jax():
    import jax

    step = jax.jit(lambda values: jax.numpy.tanh(values @ values))
    values = jax.numpy.ones((1024, 1024))
    for _ in range(200):
        values = step(values)  # jax
    values.block_until_ready()


def cupy():
    import cupy

    values = cupy.ones(1 << 20)
    for _ in range(200):
        values = cupy.sin(values)  # cupy
    values.get()


globals()[sys.argv[1]]()
