"""Generated from src/engine/contract.ts by `npm run generate`. Do not edit."""

from typing import Literal, NotRequired, TypedDict

VERBS = (
    "status",
    "initialize",
    "describe",
    "measure",
    "vocabulary",
    "tokenize",
    "detokenize",
    "load",
    "sample",
    "score",
    "logprobs",
    "accumulate",
    "step",
    "save",
    "export",
    "publish",
    "take",
    "mirror",
    "exit",
)


class StatusRequest(TypedDict):
    pass


class StatusReply(TypedDict):
    terminating: bool
    stalledSeconds: float
    busySeconds: dict[str, float]
    peakMemoryBytes: float


class InitializeRequest(TypedDict):
    model: str
    seed: int


class InitializeReply(TypedDict):
    pass


class DescribeRequest(TypedDict):
    model: str
    maxPixels: int
    trustRemoteCode: bool


class DescribeReply(TypedDict):
    contextTokens: int
    imageGrid: int
    promptEnding: str


class TextPart(TypedDict):
    text: str


class Image(TypedDict):
    file: str
    offset: int
    length: int
    width: int
    height: int
    sha256: str


class ImagePart(TypedDict):
    image: Image


type Part = TextPart | ImagePart


class Prompt(TypedDict):
    system: NotRequired[str]
    user: list[Part]
    direct: NotRequired[bool]


class MeasureRequest(TypedDict):
    model: str
    maxPixels: int
    trustRemoteCode: bool
    prompts: list[Prompt]
    texts: list[str]


class MeasureReply(TypedDict):
    prompts: list[int | str]
    texts: list[int]


class VocabularyRequest(TypedDict):
    model: str
    maxPixels: int
    trustRemoteCode: bool


class VocabularyReply(TypedDict):
    stops: list[int]
    banned: list[int]
    contextTokens: int
    pictureSize: dict[str, int]


class TokenizeRequest(TypedDict):
    model: str
    maxPixels: int
    trustRemoteCode: bool
    prompts: list[Prompt]
    texts: list[str]


class Tokenized(TypedDict):
    ids: list[int]
    expanded: list[int]


class TokenizeReply(TypedDict):
    prompts: list[Tokenized]
    texts: list[list[int]]


class DetokenizeRequest(TypedDict):
    model: str
    maxPixels: int
    trustRemoteCode: bool
    paths: list[list[int]]


class DetokenizeReply(TypedDict):
    texts: list[str]


class Lora(TypedDict):
    rank: int
    alpha: float


class Training(TypedDict):
    freezeVision: bool
    reference: bool
    seed: int
    betas: list[float]
    weightDecay: float
    microBatchTokens: NotRequired[int]
    gradientCheckpointing: NotRequired[bool]
    checkpoint: NotRequired[str]


class LoadRequest(TypedDict):
    policy: NotRequired[str]
    judge: NotRequired[str]
    version: int
    lora: NotRequired[Lora]
    training: NotRequired[Training]
    maxPixels: int
    trustRemoteCode: bool
    deterministic: bool


class LoadReply(TypedDict):
    pass


class SampleRequest(TypedDict):
    prompt: Prompt
    count: int
    temperature: float
    maxNewTokens: int
    seed: int
    version: int


class Path(TypedDict):
    tokens: list[int]
    logprobs: list[float]
    text: str
    truncated: bool


class SampleReply(TypedDict):
    promptTokens: int
    paths: list[Path]


class ScoreRequest(TypedDict):
    prompt: Prompt
    branches: list[str]
    suffixes: list[str]
    labels: list[str]


class ScoreReply(TypedDict):
    probabilities: list[list[list[float]]]


class Completion(TypedDict):
    tokens: NotRequired[list[int]]
    text: NotRequired[str]
    weight: NotRequired[float]
    samplerLogprobs: NotRequired[list[float]]
    oldLogprobs: NotRequired[list[float]]


class Group(TypedDict):
    prompt: Prompt
    completions: list[Completion]


class LogprobsRequest(TypedDict):
    groups: list[Group]
    temperature: float


class LogprobsReply(TypedDict):
    logprobs: list[list[list[float]]]


class CrossEntropyLoss(TypedDict):
    kind: Literal["crossEntropy"]


class PolicyGradientLoss(TypedDict):
    kind: Literal["policyGradient"]
    temperature: float
    clip: float
    klCoefficient: float
    mismatchCap: float


class PreferenceLoss(TypedDict):
    kind: Literal["preference"]
    beta: float


type Loss = CrossEntropyLoss | PolicyGradientLoss | PreferenceLoss


class AccumulateRequest(TypedDict):
    groups: list[Group]
    loss: Loss


class AccumulateReply(TypedDict):
    tokens: int


class StepRequest(TypedDict):
    divisor: float
    learningRate: float
    maxGradNorm: float
    version: int


class Totals(TypedDict):
    loss: float
    tokens: float
    kl: float
    clippedTokens: float
    mismatch: float
    margin: float


class StepReply(TypedDict):
    gradNorm: float
    totals: Totals


class SaveRequest(TypedDict):
    folder: str


class SaveReply(TypedDict):
    pass


class ExportRequest(TypedDict):
    folder: str


class ExportReply(TypedDict):
    pass


class PublishRequest(TypedDict):
    pass


class PublishReply(TypedDict):
    pass


class TakeRequest(TypedDict):
    url: str
    version: int


class TakeReply(TypedDict):
    bytes: float


class MirrorRequest(TypedDict):
    url: str
    version: int
    folder: str
    model: str
    lora: NotRequired[Lora]


class MirrorReply(TypedDict):
    bytes: float


class ExitRequest(TypedDict):
    pass


class ExitReply(TypedDict):
    pass


class Failure(TypedDict):
    kind: Literal["Invalid", "WrongVersion", "NonFinite", "OutOfMemory", "DiskFull", "Internal"]
    message: str
