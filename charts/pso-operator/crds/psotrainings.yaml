# Made by `npm run generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: psotrainings.training.pso.dev
  annotations:
    helm.sh/resource-policy: keep
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
spec:
  group: training.pso.dev
  scope: Namespaced
  names:
    kind: PSOTraining
    plural: psotrainings
    singular: psotraining
    shortNames:
      - pso
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Phase
          type: string
          jsonPath: .status.phase
        - name: Step
          type: string
          jsonPath: .status.progress.steps
        - name: Reward
          type: number
          jsonPath: .status.progress.reward
        - name: Accuracy
          type: number
          jsonPath: .status.progress.accuracy
        - name: Left
          type: string
          jsonPath: .status.progress.timeLeft
        - name: Obstacle
          type: string
          jsonPath: .status.obstacle.reason
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
        - name: Model
          type: string
          jsonPath: .spec.model.source
          priority: 1
        - name: Claim
          type: string
          jsonPath: .status.claimName
          priority: 1
      schema:
        openAPIV3Schema:
          type: object
          description: "One post-training run of a vision-language model: cold start, Stage I, Stage II and evaluation."
          required:
            - spec
          x-kubernetes-validations:
            - rule: "(has(self.spec.model) ? has(oldSelf.spec.model) && self.spec.model == oldSelf.spec.model : !has(oldSelf.spec.model)) || has(oldSelf.status) && oldSelf.status.phase == 'Failed' && size(oldSelf.status.phases) == 1 && !has(oldSelf.status.phases[0].completionTime)"
              fieldPath: .spec.model
              reason: FieldValueForbidden
              message: "cannot change, because it decides what the run learns: apply it under a new name. Only a run that failed in Preparing takes the edit"
            - rule: "(has(self.spec.dataset) ? has(oldSelf.spec.dataset) && self.spec.dataset == oldSelf.spec.dataset : !has(oldSelf.spec.dataset)) || has(oldSelf.status) && oldSelf.status.phase == 'Failed' && size(oldSelf.status.phases) == 1 && !has(oldSelf.status.phases[0].completionTime)"
              fieldPath: .spec.dataset
              reason: FieldValueForbidden
              message: "cannot change, because it decides what the run learns: apply it under a new name. Only a run that failed in Preparing takes the edit"
            - rule: "(has(self.spec.seed) ? has(oldSelf.spec.seed) && self.spec.seed == oldSelf.spec.seed : !has(oldSelf.spec.seed)) || has(oldSelf.status) && oldSelf.status.phase == 'Failed' && size(oldSelf.status.phases) == 1 && !has(oldSelf.status.phases[0].completionTime)"
              fieldPath: .spec.seed
              reason: FieldValueForbidden
              message: "cannot change, because it decides what the run learns: apply it under a new name. Only a run that failed in Preparing takes the edit"
            - rule: "(has(self.spec.deterministic) ? has(oldSelf.spec.deterministic) && self.spec.deterministic == oldSelf.spec.deterministic : !has(oldSelf.spec.deterministic)) || has(oldSelf.status) && oldSelf.status.phase == 'Failed' && size(oldSelf.status.phases) == 1 && !has(oldSelf.status.phases[0].completionTime)"
              fieldPath: .spec.deterministic
              reason: FieldValueForbidden
              message: "cannot change, because it decides what the run learns: apply it under a new name. Only a run that failed in Preparing takes the edit"
            - rule: "(has(self.spec.prompts) ? has(oldSelf.spec.prompts) && self.spec.prompts == oldSelf.spec.prompts : !has(oldSelf.spec.prompts)) || has(oldSelf.status) && oldSelf.status.phase == 'Failed' && size(oldSelf.status.phases) == 1 && !has(oldSelf.status.phases[0].completionTime)"
              fieldPath: .spec.prompts
              reason: FieldValueForbidden
              message: "cannot change, because it decides what the run learns: apply it under a new name. Only a run that failed in Preparing takes the edit"
            - rule: "(has(self.spec.coldStart) ? has(oldSelf.spec.coldStart) && self.spec.coldStart == oldSelf.spec.coldStart : !has(oldSelf.spec.coldStart)) || has(oldSelf.status) && oldSelf.status.phase == 'Failed' && size(oldSelf.status.phases) == 1 && !has(oldSelf.status.phases[0].completionTime)"
              fieldPath: .spec.coldStart
              reason: FieldValueForbidden
              message: "cannot change, because it decides what the run learns: apply it under a new name. Only a run that failed in Preparing takes the edit"
            - rule: "(has(self.spec.stageI) ? has(oldSelf.spec.stageI) && self.spec.stageI == oldSelf.spec.stageI : !has(oldSelf.spec.stageI)) || has(oldSelf.status) && oldSelf.status.phase == 'Failed' && size(oldSelf.status.phases) == 1 && !has(oldSelf.status.phases[0].completionTime)"
              fieldPath: .spec.stageI
              reason: FieldValueForbidden
              message: "cannot change, because it decides what the run learns: apply it under a new name. Only a run that failed in Preparing takes the edit"
            - rule: "(has(self.spec.stageII) ? has(oldSelf.spec.stageII) && self.spec.stageII == oldSelf.spec.stageII : !has(oldSelf.spec.stageII)) || has(oldSelf.status) && oldSelf.status.phase == 'Failed' && size(oldSelf.status.phases) == 1 && !has(oldSelf.status.phases[0].completionTime)"
              fieldPath: .spec.stageII
              reason: FieldValueForbidden
              message: "cannot change, because it decides what the run learns: apply it under a new name. Only a run that failed in Preparing takes the edit"
            - rule: "(has(self.spec.evaluation) ? has(oldSelf.spec.evaluation) && self.spec.evaluation == oldSelf.spec.evaluation : !has(oldSelf.spec.evaluation)) || has(oldSelf.status) && oldSelf.status.phase == 'Failed' && size(oldSelf.status.phases) == 1 && !has(oldSelf.status.phases[0].completionTime)"
              fieldPath: .spec.evaluation
              reason: FieldValueForbidden
              message: "cannot change, because it decides what the run learns: apply it under a new name. Only a run that failed in Preparing takes the edit"
            - rule: "(has(self.spec.storage.claimName) ? has(oldSelf.spec.storage.claimName) && self.spec.storage.claimName == oldSelf.spec.storage.claimName : !has(oldSelf.spec.storage.claimName)) || false"
              fieldPath: .spec.storage.claimName
              reason: FieldValueForbidden
              message: "cannot change, because it holds the run's checkpoints: apply it under a new name"
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
              properties:
                name:
                  type: string
                  maxLength: 63
            spec:
              type: object
              required:
                - model
              x-kubernetes-validations:
                - rule: has(self.coldStart) || has(self.stageI) || has(self.stageII) || has(self.evaluation)
                  message: set at least one of coldStart, stageI, stageII and evaluation
                - rule: "!has(self.coldStart) || has(self.coldStart.dataset) || has(self.dataset)"
                  message: "coldStart needs data: set dataset or coldStart.dataset"
                - rule: "!has(self.stageI) || has(self.stageI.dataset) || has(self.dataset)"
                  message: "stageI needs data: set dataset or stageI.dataset"
                - rule: "!has(self.stageII) || has(self.stageII.dataset) || has(self.dataset)"
                  message: "stageII needs data: set dataset or stageII.dataset"
                - rule: "!self.deterministic || !has(self.stageI) || self.stageI.maxStaleness == 0"
                  message: "a deterministic run needs stageI.maxStaleness: 0"
                - rule: "!self.deterministic || !has(self.stageII) || self.stageII.maxStaleness == 0"
                  message: "a deterministic run needs stageII.maxStaleness: 0"
                - rule: self.rollout.replicas > 0 || !(has(self.stageI) || has(self.stageII) || has(self.evaluation)) || (self.learner.replicas == 1 && (!has(self.learner.gpus) || self.learner.gpus <= 1))
                  message: "a learner with several pods or GPUs cannot sample: set rollout.replicas to 1 or more"
                - rule: self.rollout.engine != 'vLLM' || self.rollout.replicas > 0
                  message: "vLLM runs in the rollout pods: set rollout.replicas to 1 or more"
                - rule: self.rollout.engine != 'vLLM' || !self.deterministic
                  message: "a deterministic run needs rollout.engine: Builtin"
                - rule: self.rollout.engine != 'vLLM' || !has(self.model.lora) || self.model.freezeVision
                  message: "vLLM leaves out adapters on the vision tower: set model.freezeVision, or use rollout.engine: Builtin"
              properties:
                model:
                  type: object
                  required:
                    - source
                  description: The model to start from.
                  properties:
                    source:
                      type: string
                      minLength: 1
                      maxLength: 1024
                      description: A Hub id, a path, pvc://claim/path, or demo://tiny-vl.
                    revision:
                      description: A Hub branch, tag or commit. Preparing pins the commit.
                      type: string
                      minLength: 1
                      maxLength: 256
                    freezeVision:
                      default: true
                      description: Keep the vision tower and its projector unchanged.
                      type: boolean
                    maxPixels:
                      default: 1003520
                      description: Larger pictures are scaled down. Exported with the processor.
                      type: integer
                      minimum: 784
                      maximum: 16777216
                    maxContextTokens:
                      default: 8192
                      description: Most tokens of prompt plus completion. The model's own limit applies where it is lower.
                      type: integer
                      minimum: 64
                      maximum: 1048576
                    lora:
                      description: "Train LoRA adapters. Absent: full fine-tuning."
                      type: object
                      properties:
                        rank:
                          default: 16
                          description: Rank of each adapter.
                          type: integer
                          minimum: 1
                          maximum: 512
                        alpha:
                          description: "Scale numerator. Default: twice the rank."
                          type: number
                          minimum: 0
                          exclusiveMinimum: true
                    trustRemoteCode:
                      default: false
                      description: Run the model's own tokenizer and processor code. A model with its own layers is refused either way.
                      type: boolean
                dataset:
                  description: Training data for every phase that names none of its own.
                  type: object
                  required:
                    - source
                  properties:
                    source:
                      type: string
                      minLength: 1
                      maxLength: 1024
                      description: A Hub id, a file, a folder, pvc://claim/path, or demo://shapes.
                    split:
                      description: "Default: train for training, test for evaluation."
                      type: string
                      minLength: 1
                      maxLength: 256
                    config:
                      description: The configuration of a Hub dataset that has several.
                      type: string
                      minLength: 1
                      maxLength: 256
                    revision:
                      description: A Hub branch, tag or commit. Preparing pins the commit.
                      type: string
                      minLength: 1
                      maxLength: 256
                    columns:
                      description: Which column holds what, for a layout that is not recognised.
                      type: object
                      properties:
                        id:
                          description: A stable row id.
                          type: string
                          minLength: 1
                          maxLength: 256
                        question:
                          description: The question.
                          type: string
                          minLength: 1
                          maxLength: 256
                        context:
                          description: Text that goes before the question.
                          type: string
                          minLength: 1
                          maxLength: 256
                        answer:
                          description: The reference answer.
                          type: string
                          minLength: 1
                          maxLength: 256
                        answerIndex:
                          description: The right option's position, counted from 0.
                          type: string
                          minLength: 1
                          maxLength: 256
                        choices:
                          description: The list of options.
                          type: string
                          minLength: 1
                          maxLength: 256
                        images:
                          description: "One picture or a list of them. none: the text alone."
                          type: string
                          minLength: 1
                          maxLength: 256
                        frames:
                          description: A list of video frames, stitched into one picture.
                          type: string
                          minLength: 1
                          maxLength: 256
                        reasoning:
                          description: A worked trace, for the cold start.
                          type: string
                          minLength: 1
                          maxLength: 256
                        category:
                          description: Evaluation reports accuracy by this column.
                          type: string
                          minLength: 1
                          maxLength: 256
                        description:
                          description: The picture described in words.
                          type: string
                          minLength: 1
                          maxLength: 256
                    imageFolder:
                      description: "Where picture paths start, if not in the dataset's folder: a path or pvc://claim/path."
                      type: string
                      minLength: 1
                      maxLength: 1024
                    filter:
                      description: Keep rows whose column has one of the listed values.
                      type: object
                      additionalProperties:
                        maxItems: 64
                        type: array
                        items:
                          type: string
                          maxLength: 256
                    limit:
                      description: Keep the first rows that pass the filter.
                      type: integer
                      minimum: 1
                      maximum: 100000000
                    maxUnusableShare:
                      description: "Unusable rows are skipped up to this share; past it the run fails. Default: 0.05."
                      type: number
                      minimum: 0
                      maximum: 1
                seed:
                  default: 0
                  description: Seeds data order, sampling and new weights.
                  type: integer
                  minimum: 0
                  maximum: 2147483647
                deterministic:
                  default: false
                  description: Repeat bit for bit, at some cost in speed.
                  type: boolean
                prompts:
                  description: Replaces the built-in templates.
                  type: object
                  properties:
                    system:
                      description: "The system message. Empty: none."
                      type: string
                      maxLength: 8000
                    memory:
                      description: Follows the question when mistakes are replayed; {mistakes} stands for them.
                      type: string
                      maxLength: 8000
                      pattern: \{mistakes\}
                    judge:
                      description: What the judge reads before the reasoning; {question} stands for the question and its pictures.
                      type: string
                      maxLength: 8000
                      pattern: \{question\}
                    criterion:
                      description: "What the judge reads after the reasoning; {criterion} stands for each of the five. Default: the five are listed before the problem, and named here."
                      type: string
                      maxLength: 8000
                      pattern: \{criterion\}
                coldStart:
                  description: Supervised fine-tuning on worked traces.
                  type: object
                  x-kubernetes-validations:
                    - rule: "!(has(self.steps) && has(self.epochs))"
                      message: set steps or epochs, not both
                  properties:
                    dataset:
                      description: "Default: spec.dataset."
                      type: object
                      required:
                        - source
                      properties:
                        source:
                          type: string
                          minLength: 1
                          maxLength: 1024
                          description: A Hub id, a file, a folder, pvc://claim/path, or demo://shapes.
                        split:
                          description: "Default: train for training, test for evaluation."
                          type: string
                          minLength: 1
                          maxLength: 256
                        config:
                          description: The configuration of a Hub dataset that has several.
                          type: string
                          minLength: 1
                          maxLength: 256
                        revision:
                          description: A Hub branch, tag or commit. Preparing pins the commit.
                          type: string
                          minLength: 1
                          maxLength: 256
                        columns:
                          description: Which column holds what, for a layout that is not recognised.
                          type: object
                          properties:
                            id:
                              description: A stable row id.
                              type: string
                              minLength: 1
                              maxLength: 256
                            question:
                              description: The question.
                              type: string
                              minLength: 1
                              maxLength: 256
                            context:
                              description: Text that goes before the question.
                              type: string
                              minLength: 1
                              maxLength: 256
                            answer:
                              description: The reference answer.
                              type: string
                              minLength: 1
                              maxLength: 256
                            answerIndex:
                              description: The right option's position, counted from 0.
                              type: string
                              minLength: 1
                              maxLength: 256
                            choices:
                              description: The list of options.
                              type: string
                              minLength: 1
                              maxLength: 256
                            images:
                              description: "One picture or a list of them. none: the text alone."
                              type: string
                              minLength: 1
                              maxLength: 256
                            frames:
                              description: A list of video frames, stitched into one picture.
                              type: string
                              minLength: 1
                              maxLength: 256
                            reasoning:
                              description: A worked trace, for the cold start.
                              type: string
                              minLength: 1
                              maxLength: 256
                            category:
                              description: Evaluation reports accuracy by this column.
                              type: string
                              minLength: 1
                              maxLength: 256
                            description:
                              description: The picture described in words.
                              type: string
                              minLength: 1
                              maxLength: 256
                        imageFolder:
                          description: "Where picture paths start, if not in the dataset's folder: a path or pvc://claim/path."
                          type: string
                          minLength: 1
                          maxLength: 1024
                        filter:
                          description: Keep rows whose column has one of the listed values.
                          type: object
                          additionalProperties:
                            maxItems: 64
                            type: array
                            items:
                              type: string
                              maxLength: 256
                        limit:
                          description: Keep the first rows that pass the filter.
                          type: integer
                          minimum: 1
                          maximum: 100000000
                        maxUnusableShare:
                          description: "Unusable rows are skipped up to this share; past it the run fails. Default: 0.05."
                          type: number
                          minimum: 0
                          maximum: 1
                    steps:
                      description: Length in steps. Set steps or epochs.
                      type: integer
                      minimum: 1
                      maximum: 10000000
                    epochs:
                      description: "Length in passes over the data. Default: 1, and 3 in Stage II."
                      type: integer
                      minimum: 1
                      maximum: 10000
                    batchSize:
                      default: 32
                      description: Problems in a step.
                      type: integer
                      minimum: 1
                      maximum: 65536
                    learningRate:
                      description: "Default: 5e-7, and 1e-5 with LoRA. In the cold start: 1e-5, and 1e-4 with LoRA."
                      type: number
                      minimum: 0
                      exclusiveMinimum: true
                      maximum: 1
                    warmupSteps:
                      default: 0
                      description: The learning rate rises linearly over these steps.
                      type: integer
                      minimum: 0
                      maximum: 1000000
                    decayShare:
                      default: 0
                      description: The learning rate falls linearly to a tenth over this last share of steps.
                      type: number
                      minimum: 0
                      maximum: 1
                    weightDecay:
                      default: 0.01
                      description: AdamW's weight decay.
                      type: number
                      minimum: 0
                      maximum: 1
                    betas:
                      default:
                        - 0.9
                        - 0.999
                      description: AdamW's two betas.
                      minItems: 2
                      maxItems: 2
                      type: array
                      items:
                        type: number
                        minimum: 0
                        maximum: 1
                        exclusiveMaximum: true
                    maxGradNorm:
                      default: 1
                      description: Gradients are clipped to this norm.
                      type: number
                      minimum: 0
                      exclusiveMinimum: true
                    answerOnly:
                      default: false
                      description: Train on the answer alone, so rows need no reasoning.
                      type: boolean
                stageI:
                  description: GRPO.
                  type: object
                  x-kubernetes-validations:
                    - rule: "!(has(self.steps) && has(self.epochs))"
                      message: set steps or epochs, not both
                  properties:
                    dataset:
                      description: "Default: spec.dataset."
                      type: object
                      required:
                        - source
                      properties:
                        source:
                          type: string
                          minLength: 1
                          maxLength: 1024
                          description: A Hub id, a file, a folder, pvc://claim/path, or demo://shapes.
                        split:
                          description: "Default: train for training, test for evaluation."
                          type: string
                          minLength: 1
                          maxLength: 256
                        config:
                          description: The configuration of a Hub dataset that has several.
                          type: string
                          minLength: 1
                          maxLength: 256
                        revision:
                          description: A Hub branch, tag or commit. Preparing pins the commit.
                          type: string
                          minLength: 1
                          maxLength: 256
                        columns:
                          description: Which column holds what, for a layout that is not recognised.
                          type: object
                          properties:
                            id:
                              description: A stable row id.
                              type: string
                              minLength: 1
                              maxLength: 256
                            question:
                              description: The question.
                              type: string
                              minLength: 1
                              maxLength: 256
                            context:
                              description: Text that goes before the question.
                              type: string
                              minLength: 1
                              maxLength: 256
                            answer:
                              description: The reference answer.
                              type: string
                              minLength: 1
                              maxLength: 256
                            answerIndex:
                              description: The right option's position, counted from 0.
                              type: string
                              minLength: 1
                              maxLength: 256
                            choices:
                              description: The list of options.
                              type: string
                              minLength: 1
                              maxLength: 256
                            images:
                              description: "One picture or a list of them. none: the text alone."
                              type: string
                              minLength: 1
                              maxLength: 256
                            frames:
                              description: A list of video frames, stitched into one picture.
                              type: string
                              minLength: 1
                              maxLength: 256
                            reasoning:
                              description: A worked trace, for the cold start.
                              type: string
                              minLength: 1
                              maxLength: 256
                            category:
                              description: Evaluation reports accuracy by this column.
                              type: string
                              minLength: 1
                              maxLength: 256
                            description:
                              description: The picture described in words.
                              type: string
                              minLength: 1
                              maxLength: 256
                        imageFolder:
                          description: "Where picture paths start, if not in the dataset's folder: a path or pvc://claim/path."
                          type: string
                          minLength: 1
                          maxLength: 1024
                        filter:
                          description: Keep rows whose column has one of the listed values.
                          type: object
                          additionalProperties:
                            maxItems: 64
                            type: array
                            items:
                              type: string
                              maxLength: 256
                        limit:
                          description: Keep the first rows that pass the filter.
                          type: integer
                          minimum: 1
                          maximum: 100000000
                        maxUnusableShare:
                          description: "Unusable rows are skipped up to this share; past it the run fails. Default: 0.05."
                          type: number
                          minimum: 0
                          maximum: 1
                    steps:
                      description: Length in steps. Set steps or epochs.
                      type: integer
                      minimum: 1
                      maximum: 10000000
                    epochs:
                      description: "Length in passes over the data. Default: 1, and 3 in Stage II."
                      type: integer
                      minimum: 1
                      maximum: 10000
                    batchSize:
                      default: 32
                      description: Problems in a step.
                      type: integer
                      minimum: 1
                      maximum: 65536
                    learningRate:
                      description: "Default: 5e-7, and 1e-5 with LoRA. In the cold start: 1e-5, and 1e-4 with LoRA."
                      type: number
                      minimum: 0
                      exclusiveMinimum: true
                      maximum: 1
                    warmupSteps:
                      default: 0
                      description: The learning rate rises linearly over these steps.
                      type: integer
                      minimum: 0
                      maximum: 1000000
                    decayShare:
                      default: 0
                      description: The learning rate falls linearly to a tenth over this last share of steps.
                      type: number
                      minimum: 0
                      maximum: 1
                    weightDecay:
                      default: 0.01
                      description: AdamW's weight decay.
                      type: number
                      minimum: 0
                      maximum: 1
                    betas:
                      default:
                        - 0.9
                        - 0.999
                      description: AdamW's two betas.
                      minItems: 2
                      maxItems: 2
                      type: array
                      items:
                        type: number
                        minimum: 0
                        maximum: 1
                        exclusiveMaximum: true
                    maxGradNorm:
                      default: 1
                      description: Gradients are clipped to this norm.
                      type: number
                      minimum: 0
                      exclusiveMinimum: true
                    groupSize:
                      default: 8
                      description: "G: paths sampled for each problem."
                      type: integer
                      minimum: 2
                      maximum: 128
                    maxNewTokens:
                      default: 1024
                      description: Longest completion.
                      type: integer
                      minimum: 1
                      maximum: 65536
                    temperature:
                      default: 1
                      description: Sampling temperature.
                      type: number
                      minimum: 0
                      exclusiveMinimum: true
                      maximum: 10
                    maxStaleness:
                      default: 0
                      description: 1 lets sampling run one step ahead of learning.
                      type: integer
                      minimum: 0
                      maximum: 1
                    klCoefficient:
                      default: 0.01
                      description: "GRPO: weight of the KL term."
                      type: number
                      minimum: 0
                      maximum: 100
                    updatesPerStep:
                      default: 1
                      description: "GRPO: optimizer updates that share one step's samples."
                      type: integer
                      minimum: 1
                      maximum: 64
                    rewards:
                      description: "GRPO: weight of each built-in reward."
                      default: {}
                      type: object
                      properties:
                        answer:
                          default: 1
                          description: 1 for a right answer.
                          type: number
                          minimum: 0
                          maximum: 1000
                        format:
                          default: 1
                          description: 1 for one think block followed by one answer block.
                          type: number
                          minimum: 0
                          maximum: 1000
                        tag:
                          default: 0
                          description: A quarter for each of the four tags that appears exactly once, in its place.
                          type: number
                          minimum: 0
                          maximum: 1000
                        length:
                          default: 0
                          description: Words of reasoning over 250, at most 1. Repetition does not count.
                          type: number
                          minimum: 0
                          maximum: 1000
                    dropTag:
                      description: "GRPO: the tag reward ends once the format is stable."
                      default: {}
                      type: object
                      properties:
                        formatRate:
                          default: 0.95
                          description: The share of well-formed paths that counts as stable.
                          type: number
                          minimum: 0
                          maximum: 1
                        steps:
                          default: 5
                          description: Steps in a row at that share.
                          type: integer
                          minimum: 1
                          maximum: 10000
                    customRewards:
                      default: []
                      description: Your own rewards, added to the total.
                      maxItems: 8
                      type: array
                      items:
                        type: object
                        required:
                          - name
                          - url
                        properties:
                          name:
                            type: string
                            maxLength: 40
                            pattern: ^[a-zA-Z][a-zA-Z0-9_]*$
                            description: Its name in the metrics.
                          url:
                            type: string
                            maxLength: 2048
                            pattern: ^https?:\/\/[^ ]+$
                            description: Receives each group by POST and returns one score for each path.
                          weight:
                            default: 1
                            description: Multiplies the score.
                            type: number
                            minimum: -1000
                            maximum: 1000
                          timeoutSeconds:
                            default: 60
                            description: How long one request may take.
                            type: integer
                            minimum: 1
                            maximum: 3600
                          retries:
                            default: 8
                            description: Further attempts after a timeout or a server error. Then the run stops.
                            type: integer
                            minimum: 0
                            maximum: 100
                stageII:
                  description: Online DPO with a thinking reward and a Negative Replay Memory.
                  type: object
                  x-kubernetes-validations:
                    - rule: "!(has(self.steps) && has(self.epochs))"
                      message: set steps or epochs, not both
                  properties:
                    dataset:
                      description: "Default: spec.dataset."
                      type: object
                      required:
                        - source
                      properties:
                        source:
                          type: string
                          minLength: 1
                          maxLength: 1024
                          description: A Hub id, a file, a folder, pvc://claim/path, or demo://shapes.
                        split:
                          description: "Default: train for training, test for evaluation."
                          type: string
                          minLength: 1
                          maxLength: 256
                        config:
                          description: The configuration of a Hub dataset that has several.
                          type: string
                          minLength: 1
                          maxLength: 256
                        revision:
                          description: A Hub branch, tag or commit. Preparing pins the commit.
                          type: string
                          minLength: 1
                          maxLength: 256
                        columns:
                          description: Which column holds what, for a layout that is not recognised.
                          type: object
                          properties:
                            id:
                              description: A stable row id.
                              type: string
                              minLength: 1
                              maxLength: 256
                            question:
                              description: The question.
                              type: string
                              minLength: 1
                              maxLength: 256
                            context:
                              description: Text that goes before the question.
                              type: string
                              minLength: 1
                              maxLength: 256
                            answer:
                              description: The reference answer.
                              type: string
                              minLength: 1
                              maxLength: 256
                            answerIndex:
                              description: The right option's position, counted from 0.
                              type: string
                              minLength: 1
                              maxLength: 256
                            choices:
                              description: The list of options.
                              type: string
                              minLength: 1
                              maxLength: 256
                            images:
                              description: "One picture or a list of them. none: the text alone."
                              type: string
                              minLength: 1
                              maxLength: 256
                            frames:
                              description: A list of video frames, stitched into one picture.
                              type: string
                              minLength: 1
                              maxLength: 256
                            reasoning:
                              description: A worked trace, for the cold start.
                              type: string
                              minLength: 1
                              maxLength: 256
                            category:
                              description: Evaluation reports accuracy by this column.
                              type: string
                              minLength: 1
                              maxLength: 256
                            description:
                              description: The picture described in words.
                              type: string
                              minLength: 1
                              maxLength: 256
                        imageFolder:
                          description: "Where picture paths start, if not in the dataset's folder: a path or pvc://claim/path."
                          type: string
                          minLength: 1
                          maxLength: 1024
                        filter:
                          description: Keep rows whose column has one of the listed values.
                          type: object
                          additionalProperties:
                            maxItems: 64
                            type: array
                            items:
                              type: string
                              maxLength: 256
                        limit:
                          description: Keep the first rows that pass the filter.
                          type: integer
                          minimum: 1
                          maximum: 100000000
                        maxUnusableShare:
                          description: "Unusable rows are skipped up to this share; past it the run fails. Default: 0.05."
                          type: number
                          minimum: 0
                          maximum: 1
                    steps:
                      description: Length in steps. Set steps or epochs.
                      type: integer
                      minimum: 1
                      maximum: 10000000
                    epochs:
                      description: "Length in passes over the data. Default: 1, and 3 in Stage II."
                      type: integer
                      minimum: 1
                      maximum: 10000
                    batchSize:
                      default: 32
                      description: Problems in a step.
                      type: integer
                      minimum: 1
                      maximum: 65536
                    learningRate:
                      description: "Default: 5e-7, and 1e-5 with LoRA. In the cold start: 1e-5, and 1e-4 with LoRA."
                      type: number
                      minimum: 0
                      exclusiveMinimum: true
                      maximum: 1
                    warmupSteps:
                      default: 0
                      description: The learning rate rises linearly over these steps.
                      type: integer
                      minimum: 0
                      maximum: 1000000
                    decayShare:
                      default: 0
                      description: The learning rate falls linearly to a tenth over this last share of steps.
                      type: number
                      minimum: 0
                      maximum: 1
                    weightDecay:
                      default: 0.01
                      description: AdamW's weight decay.
                      type: number
                      minimum: 0
                      maximum: 1
                    betas:
                      default:
                        - 0.9
                        - 0.999
                      description: AdamW's two betas.
                      minItems: 2
                      maxItems: 2
                      type: array
                      items:
                        type: number
                        minimum: 0
                        maximum: 1
                        exclusiveMaximum: true
                    maxGradNorm:
                      default: 1
                      description: Gradients are clipped to this norm.
                      type: number
                      minimum: 0
                      exclusiveMinimum: true
                    groupSize:
                      default: 8
                      description: "G: paths sampled for each problem."
                      type: integer
                      minimum: 2
                      maximum: 128
                    maxNewTokens:
                      default: 1024
                      description: Longest completion.
                      type: integer
                      minimum: 1
                      maximum: 65536
                    temperature:
                      default: 1
                      description: Sampling temperature.
                      type: number
                      minimum: 0
                      exclusiveMinimum: true
                      maximum: 10
                    maxStaleness:
                      default: 0
                      description: 1 lets sampling run one step ahead of learning.
                      type: integer
                      minimum: 0
                      maximum: 1
                    klCoefficient:
                      default: 0.01
                      description: "GRPO: weight of the KL term."
                      type: number
                      minimum: 0
                      maximum: 100
                    updatesPerStep:
                      default: 1
                      description: "GRPO: optimizer updates that share one step's samples."
                      type: integer
                      minimum: 1
                      maximum: 64
                    rewards:
                      description: "GRPO: weight of each built-in reward."
                      default: {}
                      type: object
                      properties:
                        answer:
                          default: 1
                          description: 1 for a right answer.
                          type: number
                          minimum: 0
                          maximum: 1000
                        format:
                          default: 1
                          description: 1 for one think block followed by one answer block.
                          type: number
                          minimum: 0
                          maximum: 1000
                        tag:
                          default: 0
                          description: A quarter for each of the four tags that appears exactly once, in its place.
                          type: number
                          minimum: 0
                          maximum: 1000
                        length:
                          default: 0
                          description: Words of reasoning over 250, at most 1. Repetition does not count.
                          type: number
                          minimum: 0
                          maximum: 1000
                    dropTag:
                      description: "GRPO: the tag reward ends once the format is stable."
                      default: {}
                      type: object
                      properties:
                        formatRate:
                          default: 0.95
                          description: The share of well-formed paths that counts as stable.
                          type: number
                          minimum: 0
                          maximum: 1
                        steps:
                          default: 5
                          description: Steps in a row at that share.
                          type: integer
                          minimum: 1
                          maximum: 10000
                    customRewards:
                      default: []
                      description: Your own rewards, added to the total.
                      maxItems: 8
                      type: array
                      items:
                        type: object
                        required:
                          - name
                          - url
                        properties:
                          name:
                            type: string
                            maxLength: 40
                            pattern: ^[a-zA-Z][a-zA-Z0-9_]*$
                            description: Its name in the metrics.
                          url:
                            type: string
                            maxLength: 2048
                            pattern: ^https?:\/\/[^ ]+$
                            description: Receives each group by POST and returns one score for each path.
                          weight:
                            default: 1
                            description: Multiplies the score.
                            type: number
                            minimum: -1000
                            maximum: 1000
                          timeoutSeconds:
                            default: 60
                            description: How long one request may take.
                            type: integer
                            minimum: 1
                            maximum: 3600
                          retries:
                            default: 8
                            description: Further attempts after a timeout or a server error. Then the run stops.
                            type: integer
                            minimum: 0
                            maximum: 100
                    algorithm:
                      default: PSO
                      description: PSO is online DPO with the memory. OfflineDPO samples its pairs once. GRPO is Praxis-VLM's.
                      type: string
                      enum:
                        - PSO
                        - OfflineDPO
                        - GRPO
                    beta:
                      default: 0.1
                      description: DPO's beta.
                      type: number
                      minimum: 0
                      exclusiveMinimum: true
                      maximum: 100
                    thinkingWeight:
                      default: 0.3
                      description: "Lambda: the share of the thinking reward. 0 starts no judge."
                      type: number
                      minimum: 0
                      maximum: 1
                    margin:
                      default: 0.01
                      description: A group whose rewards differ by less makes no pair.
                      type: number
                      minimum: 0
                      maximum: 1
                    memory:
                      description: The Negative Replay Memory.
                      default: {}
                      type: object
                      properties:
                        threshold:
                          default: 0.5
                          description: "Tau: a path with a lower reward is a mistake."
                          type: number
                          minimum: 0
                          maximum: 1
                        capacity:
                          default: 4
                          description: "C: mistakes kept for each problem; the oldest leaves first."
                          type: integer
                          minimum: 1
                          maximum: 64
                        retrieve:
                          default: 2
                          description: "n: mistakes replayed in a prompt. 0 turns replay off."
                          type: integer
                          minimum: 0
                          maximum: 64
                        store:
                          default: Lowest
                          description: Keep a group's lowest mistake, or all of them.
                          type: string
                          enum:
                            - Lowest
                            - All
                    judge:
                      description: "Default: the frozen model that the stage starts from."
                      type: object
                      x-kubernetes-validations:
                        - rule: "!(has(self.source) && has(self.endpoint))"
                          message: set source or endpoint, not both
                      properties:
                        source:
                          type: string
                          minLength: 1
                          maxLength: 1024
                          description: A Hub id, a path, pvc://claim/path, or demo://tiny-vl.
                        revision:
                          description: A Hub branch, tag or commit. Preparing pins the commit.
                          type: string
                          minLength: 1
                          maxLength: 256
                        endpoint:
                          description: An OpenAI-compatible server that returns top log-probabilities.
                          type: object
                          required:
                            - url
                            - model
                          properties:
                            url:
                              type: string
                              maxLength: 2048
                              pattern: ^https?:\/\/[^ ]+$
                              description: Base URL, such as http://judge:8000/v1.
                            model:
                              type: string
                              minLength: 1
                              maxLength: 256
                              description: The model's name on that server.
                            apiKeySecret:
                              description: Its API key. `pso run` reads PSO_JUDGE_API_KEY instead.
                              type: object
                              required:
                                - name
                              properties:
                                name:
                                  type: string
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  description: A Secret in the same namespace.
                                key:
                                  default: token
                                  description: The key within the Secret.
                                  type: string
                                  minLength: 1
                                  maxLength: 253
                evaluation:
                  description: Scores the input model and each phase's model.
                  type: object
                  required:
                    - datasets
                  properties:
                    datasets:
                      minItems: 1
                      maxItems: 16
                      type: array
                      description: Held-out sets, each scored on every model.
                      items:
                        type: object
                        required:
                          - source
                        properties:
                          source:
                            type: string
                            minLength: 1
                            maxLength: 1024
                            description: A Hub id, a file, a folder, pvc://claim/path, or demo://shapes.
                          split:
                            description: "Default: train for training, test for evaluation."
                            type: string
                            minLength: 1
                            maxLength: 256
                          config:
                            description: The configuration of a Hub dataset that has several.
                            type: string
                            minLength: 1
                            maxLength: 256
                          revision:
                            description: A Hub branch, tag or commit. Preparing pins the commit.
                            type: string
                            minLength: 1
                            maxLength: 256
                          columns:
                            description: Which column holds what, for a layout that is not recognised.
                            type: object
                            properties:
                              id:
                                description: A stable row id.
                                type: string
                                minLength: 1
                                maxLength: 256
                              question:
                                description: The question.
                                type: string
                                minLength: 1
                                maxLength: 256
                              context:
                                description: Text that goes before the question.
                                type: string
                                minLength: 1
                                maxLength: 256
                              answer:
                                description: The reference answer.
                                type: string
                                minLength: 1
                                maxLength: 256
                              answerIndex:
                                description: The right option's position, counted from 0.
                                type: string
                                minLength: 1
                                maxLength: 256
                              choices:
                                description: The list of options.
                                type: string
                                minLength: 1
                                maxLength: 256
                              images:
                                description: "One picture or a list of them. none: the text alone."
                                type: string
                                minLength: 1
                                maxLength: 256
                              frames:
                                description: A list of video frames, stitched into one picture.
                                type: string
                                minLength: 1
                                maxLength: 256
                              reasoning:
                                description: A worked trace, for the cold start.
                                type: string
                                minLength: 1
                                maxLength: 256
                              category:
                                description: Evaluation reports accuracy by this column.
                                type: string
                                minLength: 1
                                maxLength: 256
                              description:
                                description: The picture described in words.
                                type: string
                                minLength: 1
                                maxLength: 256
                          imageFolder:
                            description: "Where picture paths start, if not in the dataset's folder: a path or pvc://claim/path."
                            type: string
                            minLength: 1
                            maxLength: 1024
                          filter:
                            description: Keep rows whose column has one of the listed values.
                            type: object
                            additionalProperties:
                              maxItems: 64
                              type: array
                              items:
                                type: string
                                maxLength: 256
                          limit:
                            description: Keep the first rows that pass the filter.
                            type: integer
                            minimum: 1
                            maximum: 100000000
                          maxUnusableShare:
                            description: "Unusable rows are skipped up to this share; past it the run fails. Default: 0.05."
                            type: number
                            minimum: 0
                            maximum: 1
                          name:
                            description: "Its name in results. Default: its source and selection."
                            type: string
                            minLength: 1
                            maxLength: 100
                          benchmark:
                            description: "Whose scoring rule applies. Default: the one that the rows' layout or the file's name shows."
                            type: string
                            enum:
                              - Plain
                              - MMBench
                              - ChartQA
                              - MME
                              - MathVista
                              - MathVerse
                              - MMMU
                              - MMStar
                              - RealWorldQA
                              - VIVA
                              - PCA-Bench
                              - EgoNormia
                    samples:
                      default: 8
                      description: "Sampled paths for each problem, for pass@k. 0: greedy only."
                      type: integer
                      minimum: 0
                      maximum: 128
                    temperature:
                      default: 1
                      description: Temperature of the sampled paths.
                      type: number
                      minimum: 0
                      exclusiveMinimum: true
                      maximum: 10
                    maxNewTokens:
                      default: 1024
                      description: Longest completion.
                      type: integer
                      minimum: 1
                      maximum: 65536
                    thinking:
                      default: false
                      description: Also start a judge, and report the thinking reward.
                      type: boolean
                    everySteps:
                      description: Also measure greedy accuracy during training, this often.
                      type: integer
                      minimum: 1
                      maximum: 1000000
                coordinator:
                  description: Runs the training loop, beside Redis.
                  default: {}
                  type: object
                  properties:
                    resources:
                      description: CPU and memory of the pod's engine, or else of its main container.
                      type: object
                      properties:
                        requests:
                          description: As in a container.
                          type: object
                          additionalProperties:
                            x-kubernetes-preserve-unknown-fields: true
                            minimum: 0
                            maxLength: 32
                            pattern: ^([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[mkMGTPE]|[eE][0-9]+)?$
                            not:
                              enum:
                                - true
                                - false
                            allOf:
                              - minProperties: 1
                                minItems: 1
                              - maxProperties: 0
                                maxItems: 0
                        limits:
                          description: As in a container.
                          type: object
                          additionalProperties:
                            x-kubernetes-preserve-unknown-fields: true
                            minimum: 0
                            maxLength: 32
                            pattern: ^([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[mkMGTPE]|[eE][0-9]+)?$
                            not:
                              enum:
                                - true
                                - false
                            allOf:
                              - minProperties: 1
                                minItems: 1
                              - maxProperties: 0
                                maxItems: 0
                    podTemplate:
                      description: A patch to the pod.
                      type: object
                      properties:
                        metadata:
                          description: Labels and annotations.
                          type: object
                          properties:
                            labels:
                              description: Added to the pod.
                              type: object
                              additionalProperties:
                                type: string
                            annotations:
                              description: Added to the pod.
                              type: object
                              additionalProperties:
                                type: string
                        spec:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                          description: Part of a pod's spec. Lists merge by name; the main container has the role's name.
                rollout:
                  description: Samples paths.
                  default: {}
                  type: object
                  properties:
                    replicas:
                      default: 1
                      description: "0: the learner samples and judges too."
                      type: integer
                      minimum: 0
                      maximum: 256
                    engine:
                      default: Builtin
                      description: What samples, and judges in the reward pods.
                      type: string
                      enum:
                        - Builtin
                        - vLLM
                    gpus:
                      description: "GPUs in each pod. Default: 1; 0 for the demo model, and for `pso run` on a machine without one."
                      type: integer
                      minimum: 0
                      maximum: 16
                    resources:
                      description: CPU and memory of the pod's engine, or else of its main container.
                      type: object
                      properties:
                        requests:
                          description: As in a container.
                          type: object
                          additionalProperties:
                            x-kubernetes-preserve-unknown-fields: true
                            minimum: 0
                            maxLength: 32
                            pattern: ^([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[mkMGTPE]|[eE][0-9]+)?$
                            not:
                              enum:
                                - true
                                - false
                            allOf:
                              - minProperties: 1
                                minItems: 1
                              - maxProperties: 0
                                maxItems: 0
                        limits:
                          description: As in a container.
                          type: object
                          additionalProperties:
                            x-kubernetes-preserve-unknown-fields: true
                            minimum: 0
                            maxLength: 32
                            pattern: ^([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[mkMGTPE]|[eE][0-9]+)?$
                            not:
                              enum:
                                - true
                                - false
                            allOf:
                              - minProperties: 1
                                minItems: 1
                              - maxProperties: 0
                                maxItems: 0
                    podTemplate:
                      description: A patch to the pod.
                      type: object
                      properties:
                        metadata:
                          description: Labels and annotations.
                          type: object
                          properties:
                            labels:
                              description: Added to the pod.
                              type: object
                              additionalProperties:
                                type: string
                            annotations:
                              description: Added to the pod.
                              type: object
                              additionalProperties:
                                type: string
                        spec:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                          description: Part of a pod's spec. Lists merge by name; the main container has the role's name.
                reward:
                  description: Grades and judges paths. It takes GPUs only while it runs a judge.
                  default: {}
                  type: object
                  properties:
                    replicas:
                      default: 1
                      description: "0: the coordinator grades and the samplers judge."
                      type: integer
                      minimum: 0
                      maximum: 256
                    gpus:
                      description: "GPUs in each pod. Default: 1; 0 for the demo model, and for `pso run` on a machine without one."
                      type: integer
                      minimum: 0
                      maximum: 16
                    resources:
                      description: CPU and memory of the pod's engine, or else of its main container.
                      type: object
                      properties:
                        requests:
                          description: As in a container.
                          type: object
                          additionalProperties:
                            x-kubernetes-preserve-unknown-fields: true
                            minimum: 0
                            maxLength: 32
                            pattern: ^([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[mkMGTPE]|[eE][0-9]+)?$
                            not:
                              enum:
                                - true
                                - false
                            allOf:
                              - minProperties: 1
                                minItems: 1
                              - maxProperties: 0
                                maxItems: 0
                        limits:
                          description: As in a container.
                          type: object
                          additionalProperties:
                            x-kubernetes-preserve-unknown-fields: true
                            minimum: 0
                            maxLength: 32
                            pattern: ^([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[mkMGTPE]|[eE][0-9]+)?$
                            not:
                              enum:
                                - true
                                - false
                            allOf:
                              - minProperties: 1
                                minItems: 1
                              - maxProperties: 0
                                maxItems: 0
                    podTemplate:
                      description: A patch to the pod.
                      type: object
                      properties:
                        metadata:
                          description: Labels and annotations.
                          type: object
                          properties:
                            labels:
                              description: Added to the pod.
                              type: object
                              additionalProperties:
                                type: string
                            annotations:
                              description: Added to the pod.
                              type: object
                              additionalProperties:
                                type: string
                        spec:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                          description: Part of a pod's spec. Lists merge by name; the main container has the role's name.
                learner:
                  description: Trains the model.
                  default: {}
                  type: object
                  properties:
                    replicas:
                      default: 1
                      description: Pods that share the model.
                      type: integer
                      minimum: 1
                      maximum: 64
                    gpus:
                      description: "GPUs in each pod. Default: 1; 0 for the demo model, and for `pso run` on a machine without one."
                      type: integer
                      minimum: 0
                      maximum: 16
                    microBatchTokens:
                      description: Tokens in one pass. Lower it to save memory.
                      type: integer
                      minimum: 1
                      maximum: 1048576
                    gradientCheckpointing:
                      description: "Recompute activations. Default: when memory is short."
                      type: boolean
                    ray:
                      description: Train on an existing Ray cluster, with a worker for each GPU of each replica, instead of in pods.
                      type: object
                      required:
                        - address
                      properties:
                        address:
                          type: string
                          maxLength: 2048
                          pattern: ^https?:\/\/[^ ]+$
                          description: The Ray cluster's dashboard, such as http://ray-head-svc:8265.
                        tokenSecret:
                          description: The cluster's token. `pso run` reads RAY_AUTH_TOKEN instead.
                          type: object
                          required:
                            - name
                          properties:
                            name:
                              type: string
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                              description: A Secret in the same namespace.
                            key:
                              default: token
                              description: The key within the Secret.
                              type: string
                              minLength: 1
                              maxLength: 253
                    resources:
                      description: CPU and memory of the pod's engine, or else of its main container.
                      type: object
                      properties:
                        requests:
                          description: As in a container.
                          type: object
                          additionalProperties:
                            x-kubernetes-preserve-unknown-fields: true
                            minimum: 0
                            maxLength: 32
                            pattern: ^([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[mkMGTPE]|[eE][0-9]+)?$
                            not:
                              enum:
                                - true
                                - false
                            allOf:
                              - minProperties: 1
                                minItems: 1
                              - maxProperties: 0
                                maxItems: 0
                        limits:
                          description: As in a container.
                          type: object
                          additionalProperties:
                            x-kubernetes-preserve-unknown-fields: true
                            minimum: 0
                            maxLength: 32
                            pattern: ^([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[mkMGTPE]|[eE][0-9]+)?$
                            not:
                              enum:
                                - true
                                - false
                            allOf:
                              - minProperties: 1
                                minItems: 1
                              - maxProperties: 0
                                maxItems: 0
                    podTemplate:
                      description: A patch to the pod.
                      type: object
                      properties:
                        metadata:
                          description: Labels and annotations.
                          type: object
                          properties:
                            labels:
                              description: Added to the pod.
                              type: object
                              additionalProperties:
                                type: string
                            annotations:
                              description: Added to the pod.
                              type: object
                              additionalProperties:
                                type: string
                        spec:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                          description: Part of a pod's spec. Lists merge by name; the main container has the role's name.
                checkpoint:
                  description: When to save.
                  default: {}
                  type: object
                  properties:
                    everySteps:
                      default: 50
                      description: Save after this many steps.
                      type: integer
                      minimum: 1
                      maximum: 10000000
                    everyMinutes:
                      default: 30
                      description: Save after this long, if that comes first.
                      type: integer
                      minimum: 1
                      maximum: 100000
                    keep:
                      default: 2
                      description: Checkpoints kept while a phase runs.
                      type: integer
                      minimum: 1
                      maximum: 100
                storage:
                  description: The volume for models, data and checkpoints. It outlives the resource.
                  default: {}
                  type: object
                  x-kubernetes-validations:
                    - rule: "!(has(self.claimName) && has(self.size))"
                      message: set claimName or size, not both
                    - rule: "!(has(self.claimName) && has(self.storageClassName))"
                      message: set claimName or storageClassName, not both
                    - rule: "!(has(self.claimName) && has(self.accessMode))"
                      message: set claimName or accessMode, not both
                  properties:
                    size:
                      description: "Size of the claim to create; raise it to grow the claim. Default: 500Gi, and 1Gi for the demo model."
                      type: string
                      maxLength: 32
                      pattern: ^[1-9][0-9]*(\.[0-9]+)?[MGTP]i?$
                    storageClassName:
                      description: "Class of the claim to create. Default: the cluster's."
                      type: string
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                    accessMode:
                      description: "Of the claim to create. Default: ReadWriteOnce, which keeps all pods on one node."
                      type: string
                      enum:
                        - ReadWriteOnce
                        - ReadWriteMany
                    claimName:
                      description: An existing claim to use instead. It cannot change.
                      type: string
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                images:
                  description: Replaces the images that the operator was installed with.
                  type: object
                  properties:
                    operator:
                      description: Runs the coordinator, Redis and the reward server.
                      type: string
                      minLength: 1
                      maxLength: 512
                    engine:
                      description: Runs every engine, with or without GPUs.
                      type: string
                      minLength: 1
                      maxLength: 512
                    vllm:
                      description: "Runs vLLM. Default: vLLM's own image of the release that pso is made for."
                      type: string
                      minLength: 1
                      maxLength: 512
                    pullPolicy:
                      description: As in a container.
                      type: string
                      enum:
                        - Always
                        - IfNotPresent
                        - Never
                imagePullSecrets:
                  description: As in a pod.
                  maxItems: 16
                  type: array
                  items:
                    type: object
                    required:
                      - name
                    properties:
                      name:
                        type: string
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                        description: A Secret in the same namespace.
                priorityClassName:
                  description: The priority class of every pod.
                  type: string
                  maxLength: 253
                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                schedulerName:
                  description: The scheduler of every pod.
                  type: string
                  maxLength: 253
                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                hubTokenSecret:
                  description: A Hugging Face token. `pso run` reads HF_TOKEN instead.
                  type: object
                  required:
                    - name
                  properties:
                    name:
                      type: string
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                      description: A Secret in the same namespace.
                    key:
                      default: token
                      description: The key within the Secret.
                      type: string
                      minLength: 1
                      maxLength: 253
                suspend:
                  default: false
                  description: Save, then free every pod until this is false again.
                  type: boolean
                backoffLimit:
                  default: 6
                  description: Crashes allowed in a phase. Preemption does not count.
                  type: integer
                  minimum: 0
                  maximum: 1000
                terminationGracePeriodSeconds:
                  default: 120
                  description: Time to save when a pod is told to end.
                  type: integer
                  minimum: 0
                  maximum: 86400
                hangTimeoutSeconds:
                  default: 600
                  description: A worker that is silent for this long is replaced.
                  type: integer
                  minimum: 5
                  maximum: 86400
                gangTimeoutSeconds:
                  default: 300
                  description: A gang that can start only in part gives its GPUs back after this long, and tries again.
                  type: integer
                  minimum: 1
                  maximum: 2147483647
                startDeadlineSeconds:
                  description: The run fails if a phase's pods take longer to start. Time in a Kueue queue does not count.
                  type: integer
                  minimum: 1
                  maximum: 2147483647
                activeDeadlineSeconds:
                  description: The run fails this long after it was started or last resumed.
                  type: integer
                  minimum: 1
                  maximum: 2147483647
                ttlSecondsAfterFinished:
                  description: The resource is deleted this long after it succeeds or fails. Its volume stays.
                  type: integer
                  minimum: 0
                  maximum: 2147483647
              description: What to train, and where.
            status:
              type: object
              required:
                - phase
                - conditions
                - phases
              properties:
                observedGeneration:
                  description: The generation of the spec acted on.
                  type: integer
                phase:
                  type: string
                  enum:
                    - Pending
                    - Preparing
                    - ColdStart
                    - StageI
                    - StageII
                    - Evaluating
                    - Succeeded
                    - Suspended
                    - Failed
                  description: Where the run is.
                conditions:
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - type
                  description: Running, Suspended, Complete and Failed.
                  items:
                    type: object
                    required:
                      - type
                      - status
                      - reason
                      - message
                      - observedGeneration
                      - lastTransitionTime
                    properties:
                      type:
                        type: string
                        enum:
                          - Running
                          - Suspended
                          - Complete
                          - Failed
                      status:
                        type: string
                        enum:
                          - "True"
                          - "False"
                      reason:
                        type: string
                        description: One CamelCase word.
                      message:
                        type: string
                        description: What happened, and what to do.
                      observedGeneration:
                        type: integer
                      lastTransitionTime:
                        type: string
                        format: date-time
                obstacle:
                  description: What holds the run up now, or what made it fail.
                  type: object
                  required:
                    - reason
                    - message
                  properties:
                    reason:
                      type: string
                      description: One CamelCase word.
                    message:
                      type: string
                      description: What happened, and what to do.
                progress:
                  description: Of the current phase. It is written every few seconds at most.
                  type: object
                  required:
                    - activity
                    - step
                    - totalSteps
                  properties:
                    activity:
                      type: string
                      description: What the phase is doing now.
                    step:
                      type: number
                      description: Steps done.
                    totalSteps:
                      type: number
                      description: Steps in the phase.
                    steps:
                      description: Both, as in 12/200.
                      type: string
                    reward:
                      description: Mean reward of the latest step.
                      type: number
                    accuracy:
                      description: Share of right answers in the latest step.
                      type: number
                    rewardHistory:
                      description: The mean reward of up to 30 equal spans of the phase.
                      type: array
                      items:
                        type: number
                    loss:
                      description: Loss of the latest step.
                      type: number
                    secondsLeft:
                      description: Estimated time to the end of the phase.
                      type: number
                    timeLeft:
                      description: The same, as in 1h20m.
                      type: string
                    checkpointStep:
                      description: The step that a restart would resume from.
                      type: number
                notices:
                  description: Warnings from the current phase.
                  type: array
                  items:
                    type: object
                    required:
                      - reason
                      - message
                    properties:
                      reason:
                        type: string
                        description: One CamelCase word.
                      message:
                        type: string
                        description: What happened, and what to do.
                phases:
                  type: array
                  description: Each phase that has begun.
                  items:
                    type: object
                    required:
                      - name
                      - startTime
                      - attempts
                      - failures
                    properties:
                      name:
                        type: string
                        enum:
                          - Preparing
                          - ColdStart
                          - StageI
                          - StageII
                          - Evaluating
                        description: The phase.
                      startTime:
                        type: string
                        format: date-time
                        description: When its first attempt began.
                      completionTime:
                        description: When it succeeded.
                        type: string
                        format: date-time
                      attempts:
                        type: integer
                        minimum: -2147483648
                        maximum: 2147483647
                        description: Gangs made for it.
                      failures:
                        type: integer
                        minimum: -2147483648
                        maximum: 2147483647
                        description: Crashes, which count against backoffLimit.
                      reward:
                        description: Mean reward of the latest step.
                        type: number
                      accuracy:
                        description: Share of right answers in the latest step.
                        type: number
                      rewardHistory:
                        description: The mean reward of up to 30 equal spans of the phase.
                        type: array
                        items:
                          type: number
                      notices:
                        description: The warnings that it ended with.
                        type: array
                        items:
                          type: object
                          required:
                            - reason
                            - message
                          properties:
                            reason:
                              type: string
                              description: One CamelCase word.
                            message:
                              type: string
                              description: What happened, and what to do.
                attempt:
                  description: The current gang of pods.
                  type: object
                  required:
                    - phase
                    - number
                    - generation
                    - startTime
                    - replicas
                    - oneNode
                  properties:
                    phase:
                      type: string
                      enum:
                        - Preparing
                        - ColdStart
                        - StageI
                        - StageII
                        - Evaluating
                      description: The phase that it runs.
                    number:
                      type: integer
                      minimum: -2147483648
                      maximum: 2147483647
                      description: From 1 in each phase.
                    generation:
                      type: number
                      description: Of the spec that its pods were made from.
                    startTime:
                      type: string
                      format: date-time
                      description: When it began.
                    replicas:
                      type: object
                      description: Pods of each role.
                      additionalProperties:
                        type: integer
                        minimum: -2147483648
                        maximum: 2147483647
                    oneNode:
                      type: boolean
                      description: Whether a volume keeps its pods on one node.
                    blockedSince:
                      description: Since when some of its pods hold a node while others cannot start.
                      type: string
                      format: date-time
                    runningSince:
                      description: When all its pods ran.
                      type: string
                      format: date-time
                    stopping:
                      description: Why it was asked to save and stop.
                      type: object
                      required:
                        - reason
                        - message
                      properties:
                        reason:
                          type: string
                          description: One CamelCase word.
                        message:
                          type: string
                          description: What happened, and what to do.
                    replaced:
                      description: Rollout and reward pods that were replaced alone.
                      type: object
                      additionalProperties:
                        type: object
                        required:
                          - times
                          - notBefore
                        properties:
                          times:
                            type: integer
                            minimum: -2147483648
                            maximum: 2147483647
                          notBefore:
                            type: string
                            format: date-time
                lastFailure:
                  description: The latest crash.
                  type: object
                  required:
                    - reason
                    - message
                    - time
                    - pod
                    - phase
                    - attempt
                  properties:
                    reason:
                      type: string
                      description: One CamelCase word.
                    message:
                      type: string
                      description: What happened, and what to do.
                    time:
                      type: string
                      format: date-time
                      description: When it was seen.
                    pod:
                      type: string
                      description: The pod that failed. It is kept, for its logs, if it ended by itself.
                    phase:
                      type: string
                      enum:
                        - Preparing
                        - ColdStart
                        - StageI
                        - StageII
                        - Evaluating
                      description: That pod's phase.
                    attempt:
                      type: integer
                      minimum: -2147483648
                      maximum: 2147483647
                      description: That pod's attempt.
                retryTime:
                  description: No attempt begins before this.
                  type: string
                  format: date-time
                waitingSince:
                  description: What startDeadlineSeconds counts from.
                  type: string
                  format: date-time
                activeSince:
                  description: What activeDeadlineSeconds counts from.
                  type: string
                  format: date-time
                startTime:
                  description: When the run first started.
                  type: string
                  format: date-time
                completionTime:
                  description: When it succeeded or failed.
                  type: string
                  format: date-time
                claimName:
                  description: The claim that holds the output, in a folder with the run's name.
                  type: string
                claimUID:
                  description: Tells that claim from a later one of the same name.
                  type: string
                image:
                  description: The coordinator's image, in which `kubectl pso` reads the volume.
                  type: string
                node:
                  description: The node chosen for a run with GPUs on a ReadWriteOnce volume.
                  type: string
                memoryBytes:
                  description: What the Negative Replay Memory can grow to.
                  type: number
              description: How the run is going.
