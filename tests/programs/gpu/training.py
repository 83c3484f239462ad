"""Trains on a real GPU, in the way that the argument names. The tests find lines by their comments."""

import os
import sys
import time

import torch

way, is_repaired = sys.argv[1], len(sys.argv) > 2


def train():
    layer = torch.nn.TransformerEncoderLayer(512, 8, batch_first=True)
    model = torch.nn.TransformerEncoder(layer, 1 if way == "compile" else 4).cuda()
    optimiser = torch.optim.AdamW(model.parameters(), fused=True)
    model = torch.compile(model) if way == "compile" else model
    batch, losses = torch.randn(128, 256, 512, device="cuda"), []
    for _ in range(30 if way == "fp32" else 120):
        with torch.autocast(
            "cuda", torch.bfloat16, enabled=way in ("bf16", "compile") or (way == "fp32" and is_repaired)
        ):
            loss = model(batch).square().mean()  # forward
        if way == "leak":
            losses.append(loss.item() if is_repaired else loss)
            time.sleep(0.1)
            continue
        loss.backward()
        optimiser.step()
        optimiser.zero_grad()
    print(loss.item())


def prepare(seconds):
    end = time.process_time() + seconds
    while time.process_time() < end:
        sum(range(1000))


def late_rank():
    rank = int(os.environ["RANK"])
    os.environ["NCCL_HOSTID"] = f"node{rank}"  # or NCCL would refuse two ranks on one GPU
    torch.distributed.init_process_group("nccl", device_id=torch.device("cuda:0"))
    values = torch.zeros(1 << 18, device="cuda")
    for _ in range(100):
        prepare(0.05 * rank)
        torch.distributed.all_reduce(values)  # reduce
        torch.cuda.synchronize()
    torch.distributed.destroy_process_group()


(late_rank if way == "late_rank" else train)()
