"""The content flow, trained from tokens of real speech to Kokoro's features of the aligned phones."""

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional as F

from recipes.run import Arrays, Run
from recipes.stream import Stream
from recipes.tokenizer import CACHES, align_speech, corrupt, labels
from recipes.train import crops, train
from voiceveil.listen.tokenizer import Tokenizer
from voiceveil.speech.phones import spell, tidy
from voiceveil.voice import flow
from voiceveil.voice.content_flow import WARP, ContentFlow, ContentFlowSettings
from voiceveil.voice.kokoro import CONTENT_WIDTH

_ALIGNMENT = "phones-final"


def make_alignment(run: Run) -> None:
    align_speech(run, _ALIGNMENT, Tokenizer.load(run.weights).to(run.device))


def make_pairs(run: Run) -> None:
    """The tokenizer errs less on its training speech than in use, so its input is corrupted here too."""
    tokenizer = Tokenizer.load(run.weights).to(run.device)
    phones = {place: labels(run, *place, _ALIGNMENT)["phones"] for place in run.listing(CACHES)}
    takes = [place for place in phones if len(phones[place])]

    def make(number: int, rng: Generator) -> Arrays:
        torch.manual_seed(number)
        features = torch.from_numpy(run.item(*takes[number])["features"]).to(run.device).float()[None]
        tokens, _ = tokenizer.tokenize(list(corrupt(features, rng.uniform(0, run.config["content"]["dropout"]))))[0]
        content = run.kokoro.content(*spell(tidy(phones[takes[number]])))
        return {"tokens": tokens, "content": content.astype(np.float16)}

    run.fill("pairs", len(takes), make)


def make_content(run: Run) -> None:
    config, codebook = run.config["content"], Tokenizer.load(run.weights).codebook
    content = Stream(run, "content", ["pairs"], CONTENT_WIDTH)
    tokens = torch.from_numpy(np.concatenate([pair["tokens"] for pair in run.items("pairs")]))
    torch.manual_seed(0)
    model = ContentFlow(
        ContentFlowSettings(len(codebook), codebook.shape[1], config["width"], config["depth"], config["heads"])
    )
    sample = torch.from_numpy(content[np.arange(0, len(tokens), 1 + len(tokens) // 50_000)].astype(np.float32))
    model.mean, model.deviation = sample.mean(0), sample.var(0).mean().sqrt()
    if run.start:
        model.load_state_dict(ContentFlow.load(run.start).state_dict())
    model.codebook = codebook

    def losses() -> dict[str, Tensor]:
        frames = crops(len(tokens), config)
        x1 = (torch.from_numpy(content[frames.numpy()]).to(run.device).float() - model.mean) / model.deviation
        # Evenly spread times, of which the first few are exactly 0: those train the one-step regression.
        u = (torch.arange(len(x1)) + torch.rand(len(x1))) / len(x1)
        t = (((u - config["regression"]) / (1 - config["regression"])).clamp(min=0) ** WARP).to(run.device)
        # This is the velocity's error weighted by (1 - t)^2, which keeps it bounded near t = 1.
        return {"flow": F.mse_loss(model(flow.path(torch.randn_like(x1), x1, t), t, tokens[frames].to(run.device)), x1)}

    train(run, "content", model, losses, config)
    model.save(run.weights)
