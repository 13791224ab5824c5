$schema: https://json-schema.org/draft/2020-12/schema
$defs:
  Alignment:
    additionalProperties: false
    properties:
      effort:
        default: 1
        description: Scales the embedded aligner's sweeps.
        exclusiveMinimum: 0
        maximum: 100
        title: Effort
        type: number
    title: Alignment
    type: object
  Cleaning:
    additionalProperties: false
    properties:
      max_tokens:
        default: 80
        description: Most words and marks on either side.
        maximum: 100
        minimum: 1
        title: Max Tokens
        type: integer
      max_ratio:
        default: 9
        description: Most tokens on one side for each on the other.
        minimum: 1
        title: Max Ratio
        type: number
      screen:
        default: true
        description: Set aside in-domain pairs that are in the wrong language, or do not fit each
          other.
        title: Screen
        type: boolean
      skip_duplicates:
        default: false
        description: Leave out a file's pairs that the project has already.
        title: Skip Duplicates
        type: boolean
    title: Cleaning
    type: object
  Cluster:
    additionalProperties: false
    properties:
      profile:
        anyOf:
        - minLength: 1
          type: string
        - type: 'null'
        default: null
        description: slurm, or the folder of your own Snakemake profile. Without one, jobs run on
          this machine.
        title: Profile
      updates:
        default:
        - slow
        description: The updates that use the profile.
        items:
          enum:
          - slow
          - quick
          - tune
          type: string
        title: Updates
        type: array
      threads:
        default: 8
        description: Most cores for one job on the cluster.
        minimum: 1
        title: Threads
        type: integer
      options:
        default: []
        description: More of Snakemake's flags, as [--default-resources, slurm_partition=long].
        items:
          type: string
        title: Options
        type: array
      shard_pairs:
        default: 100000
        description: A larger corpus is tokenised and aligned in shards of at most this size, with
          or without a cluster.
        minimum: 100
        title: Shard Pairs
        type: integer
      mgiza_shard_pairs:
        default: 1000000
        description: The same for MGIZA, which learns from each shard alone.
        minimum: 100
        title: Mgiza Shard Pairs
        type: integer
      table_shard_pairs:
        default: 2000000
        description: The same for an embedded table, whose shards are pruned alone.
        minimum: 100
        title: Table Shard Pairs
        type: integer
    title: Cluster
    type: object
  Deadlines:
    additionalProperties: false
    properties:
      idle_minutes:
        default: 30
        description: A job on this machine that uses no CPU for this long.
        exclusiveMinimum: 0
        title: Idle Minutes
        type: number
      step_hours:
        default: 48
        description: An update in which no job ends for this long, a cluster's queue included.
        exclusiveMinimum: 0
        title: Step Hours
        type: number
    title: Deadlines
    type: object
  Gate:
    additionalProperties: false
    properties:
      significance:
        default: 0.05
        description: Refuse a drop in BLEU with a p-value under this.
        exclusiveMinimum: 0
        maximum: 0.5
        title: Significance
        type: number
      tolerance:
        default: 1.0
        description: Pass a drop of up to this many BLEU points, even so. 0 counts as 1.
        minimum: 0
        title: Tolerance
        type: number
      report_test:
        default: slow
        description: When the test set is scored; slow covers every update that tunes.
        enum:
        - slow
        - always
        - never
        title: Report Test
        type: string
    title: Gate
    type: object
  HeldOut:
    additionalProperties: false
    properties:
      dev:
        default: 1000
        description: Most pairs sampled for tuning.
        minimum: 0
        title: Dev
        type: integer
      gate:
        default: 500
        description: Most pairs sampled for the gate.
        minimum: 0
        title: Gate
        type: integer
    title: HeldOut
    type: object
  Inbox:
    additionalProperties: false
    properties:
      settle_seconds:
        default: 60
        description: A file that changed more recently waits for the next update.
        minimum: 0
        title: Settle Seconds
        type: number
      partner_hours:
        default: 24
        description: How long one side of a text waits for the other.
        minimum: 0
        title: Partner Hours
        type: number
      keep_days:
        default: 30
        description: How long a file stays in inbox/taken. Its pairs are stored.
        minimum: 0
        title: Keep Days
        type: number
      unconfirmed:
        default: false
        description: Take drafts too, as `add --unconfirmed`.
        title: Unconfirmed
        type: boolean
    title: Inbox
    type: object
  LanguageModel:
    additionalProperties: false
    properties:
      order:
        default: 5
        description: Longest n-gram.
        maximum: 6
        minimum: 2
        title: Order
        type: integer
      prune:
        default: true
        description: Leave out long out-of-domain n-grams seen once.
        title: Prune
        type: boolean
    title: LanguageModel
    type: object
  Moses:
    additionalProperties: false
    properties:
      root:
        anyOf:
        - type: string
        - type: 'null'
        default: null
        description: 'Holds bin/ and scripts/. Default: $MOSES_ROOT.'
        title: Root
      mgiza_root:
        anyOf:
        - type: string
        - type: 'null'
        default: null
        description: 'MGIZA''s programs. Default: $MGIZA_ROOT.'
        title: Mgiza Root
      programs:
        additionalProperties:
          type: string
        default: {}
        description: 'Single programs, as {lmplz: /path/lmplz}.'
        title: Programs
        type: object
      decoder:
        default: moses
        description: moses2 is faster, but cannot say where inline tags belong.
        enum:
        - moses
        - moses2
        title: Decoder
        type: string
      accept_exposed_server:
        default: false
        description: Start mosesserver even where it cannot have a private network namespace. It then
          listens on every interface, with no API key.
        title: Accept Exposed Server
        type: boolean
    title: Moses
    type: object
  NeuralSettings:
    additionalProperties: false
    properties:
      model:
        anyOf:
        - minLength: 1
          type: string
        - type: 'null'
        default: null
        description: Hugging Face name or folder of an encoder-decoder, such as Helsinki-NLP/opus-mt-en-de;
          or new:tiny, new:small or new:base, to train one from nothing. Without one, the neural engine
          is off.
        title: Model
      prefix:
        anyOf:
        - type: string
        - type: 'null'
        default: null
        description: Text put before every source, such as '>>deu<< '. T5's is found by itself.
        title: Prefix
      source_code:
        anyOf:
        - type: string
        - type: 'null'
        default: null
        description: The model's own code for the source language, such as NLLB's eng_Latn.
        title: Source Code
      target_code:
        anyOf:
        - type: string
        - type: 'null'
        default: null
        description: The model's own code for the target language, such as NLLB's deu_Latn.
        title: Target Code
      device:
        default: auto
        description: 'Where the model runs: auto takes CUDA when it is present.'
        enum:
        - auto
        - cpu
        - cuda
        title: Device
        type: string
      beam:
        default: 2
        description: Translations that a release's search keeps; 1 is greedy.
        maximum: 16
        minimum: 1
        title: Beam
        type: integer
      strategy:
        default: a-posteriori
        description: How `nmt stream` learns. In a project, static stops the server from learning
          post-edits; with any other, it learns them a posteriori.
        enum:
        - static
        - a-priori-no-pe
        - a-priori-keep-general
        - a-priori-keep-local
        - a-posteriori
        - double-update-general
        - double-update-local
        title: Strategy
        type: string
      optimizer:
        default: adam
        description: One of sgd, adam, adagrad and adadelta.
        enum:
        - sgd
        - adam
        - adagrad
        - adadelta
        title: Optimizer
        type: string
      learning_rate:
        anyOf:
        - exclusiveMinimum: 0
          maximum: 100
          type: number
        - type: 'null'
        default: null
        description: One rate for all weights. Without it, adam takes relative_rate, sgd and adadelta
          take 0.1, and adagrad 0.001.
        title: Learning Rate
      relative_rate:
        default: 0.0005
        description: Adam's rate as a share of the typical weight in each tensor, so that one figure
          suits layers, and models, of different scales. A model that updates have tuned takes less,
          down to a fifth from 4,000 pairs on.
        exclusiveMinimum: 0
        maximum: 1
        title: Relative Rate
        type: number
      momentum:
        default: 0.0
        description: Adam's first beta. At 0, a pair takes its whole effect at once.
        exclusiveMaximum: 1
        minimum: 0
        title: Momentum
        type: number
      whitening:
        default: true
        description: With adam, damp each layer's gradient along its commonest inputs. A pair teaches
          more.
        title: Whitening
        type: boolean
      margin:
        default: 1.5
        description: Training lowers the right subword's score by this much, so that the model goes
          on learning until that one leads clearly.
        maximum: 10
        minimum: 0
        title: Margin
        type: number
      epochs:
        default: 1
        description: Steps taken on each pair.
        maximum: 100
        minimum: 1
        title: Epochs
        type: integer
      clip_norm:
        default: 1.0
        description: Longest gradient allowed; 0 turns clipping off.
        minimum: 0
        title: Clip Norm
        type: number
      layers:
        default: body
        description: 'What is tuned: all, body (all but the word embeddings), encoder, decoder or
          attention.'
        enum:
        - all
        - body
        - encoder
        - decoder
        - attention
        title: Layers
        type: string
      replay:
        default: 0
        description: Older pairs, drawn at random, that a stream learns with each post-edit.
        maximum: 64
        minimum: 0
        title: Replay
        type: integer
      matches:
        default: 1
        description: Retrieved pairs tuned on before a translation.
        maximum: 64
        minimum: 1
        title: Matches
        type: integer
      min_similarity:
        default: 0.0
        description: A retrieved pair less similar than this is ignored.
        maximum: 1
        minimum: 0
        title: Min Similarity
        type: number
      scale_by_similarity:
        default: false
        description: Tune on a match of similarity s for int(4s) epochs, at least one, with the rate
          multiplied by the square root of s.
        title: Scale By Similarity
        type: boolean
      batch_size:
        default: 16
        description: 'Pairs in a step of a quick or slow update, on average: fewer if they are long.'
        minimum: 1
        title: Batch Size
        type: integer
      batch_rate_factor:
        default: 6.0
        description: Multiplies the peak rate in a quick or slow update.
        exclusiveMinimum: 0
        maximum: 100
        title: Batch Rate Factor
        type: number
      quick_epochs:
        default: 1
        description: Passes of a quick update over the new pairs.
        minimum: 1
        title: Quick Epochs
        type: integer
      quick_replay:
        default: 0.5
        description: Older pairs that a quick update mixes in, for each new one.
        minimum: 0
        title: Quick Replay
        type: number
      max_epochs:
        default: 4
        description: Passes of a slow update over the in-domain pairs. The rate falls to nothing over
          them.
        minimum: 1
        title: Max Epochs
        type: integer
      new_model_epochs:
        default: 20
        description: Passes that train a new model from nothing, before it is fine-tuned.
        minimum: 1
        title: New Model Epochs
        type: integer
      patience:
        default: 2
        description: A slow update stops after this many passes without a better result on dev.
        minimum: 1
        title: Patience
        type: integer
      general_replay:
        default: 0.25
        description: Out-of-domain pairs that a slow update mixes in for each in-domain one, so that
          the model keeps its general knowledge.
        minimum: 0
        title: General Replay
        type: number
      base_share:
        default: 0.15
        description: Share of the base model's weights in those that a slow update releases. More
          of it keeps more general knowledge.
        exclusiveMaximum: 1
        minimum: 0
        title: Base Share
        type: number
      probe_tolerance:
        default: 0.05
        description: The server undoes an update that raises the probe set's loss by more than this
          share.
        minimum: 0
        title: Probe Tolerance
        type: number
    title: NeuralSettings
    type: object
  Online:
    additionalProperties: false
    properties:
      memory:
        default: true
        description: Answer an in-domain source with its newest translation in force.
        title: Memory
        type: boolean
      tier:
        default: true
        description: Let the phrase-based engine learn from each post-edit at once.
        title: Tier
        type: boolean
      max_pairs:
        default: 20000
        description: Most post-edits that it holds, at a few kB each. The oldest leave first.
        maximum: 200000
        minimum: 1
        title: Max Pairs
        type: integer
      tuning_iterations:
        default: 1
        description: Rounds of tuning for its weights at a slow update. 0 keeps the defaults.
        maximum: 100
        minimum: 0
        title: Tuning Iterations
        type: integer
    title: Online
    type: object
  Search:
    additionalProperties: false
    properties:
      pop_limit:
        default: 400
        description: Hypotheses tried for each stack.
        maximum: 100000
        minimum: 1
        title: Pop Limit
        type: integer
      stack:
        default: 400
        description: Hypotheses kept in each stack.
        maximum: 100000
        minimum: 1
        title: Stack
        type: integer
      distortion_limit:
        default: 6
        description: Longest jump, in source words.
        maximum: 30
        minimum: 0
        title: Distortion Limit
        type: integer
      table_limit:
        default: 20
        description: Options used for a source phrase and table.
        minimum: 1
        title: Table Limit
        type: integer
    title: Search
    type: object
  Server:
    additionalProperties: false
    properties:
      host:
        default: 127.0.0.1
        description: Address to listen on, if served alone. Any but loopback needs api_key or accept_no_key.
        minLength: 1
        title: Host
        type: string
      port:
        default: 8080
        description: 0 takes any free port.
        maximum: 65535
        minimum: 0
        title: Port
        type: integer
      api_key:
        anyOf:
        - format: password
          type: string
          writeOnly: true
        - type: 'null'
        default: null
        description: 'Clients must send this. Default, if served alone: $FRESHMT_API_KEY.'
        title: Api Key
      write_key:
        anyOf:
        - format: password
          type: string
          writeOnly: true
        - type: 'null'
        default: null
        description: 'Post-edits need this key, in place of api_key. Default, if alone: $FRESHMT_WRITE_KEY.'
        title: Write Key
      accept_no_key:
        default: false
        description: Listen beyond loopback although there is no api_key.
        title: Accept No Key
        type: boolean
      host_names:
        default: []
        description: Names, beside this machine's, that clients use for a server with no api_key.
        items:
          type: string
        title: Host Names
        type: array
      engine:
        anyOf:
        - type: string
        - type: 'null'
        default: null
        description: 'For requests and commands that name no engine: smt or nmt. Default: the one
          that scores better on the gate pairs.'
        title: Engine
      xmlrpc_text:
        default: tokenised
        description: 'What XML-RPC clients send and get: tokenised, as with mosesserver, or raw.'
        enum:
        - tokenised
        - raw
        title: Xmlrpc Text
        type: string
      max_body_bytes:
        default: 1000000
        description: Largest request.
        minimum: 1000
        title: Max Body Bytes
        type: integer
      max_file_bytes:
        default: 10000000
        description: Largest request that uploads a file.
        minimum: 1000
        title: Max File Bytes
        type: integer
      max_segment_chars:
        default: 5000
        description: Longest segment.
        minimum: 1
        title: Max Segment Chars
        type: integer
      max_segments:
        default: 1000
        description: Most segments or post-edits in one request.
        minimum: 1
        title: Max Segments
        type: integer
      max_queue:
        default: 64
        description: Most requests in progress or waiting, for each engine.
        minimum: 1
        title: Max Queue
        type: integer
      deadline_s:
        default: 30
        description: A decoder silent for this long at its work is restarted.
        exclusiveMinimum: 0
        title: Deadline S
        type: number
    title: Server
    type: object
  Stages:
    additionalProperties: false
    properties:
      align:
        anyOf:
        - enum:
          - embedded
          - moses
          type: string
        - type: 'null'
        default: null
        description: embedded is freshmt's own; moses is MGIZA.
        title: Align
      table:
        anyOf:
        - enum:
          - embedded
          - moses
          type: string
        - type: 'null'
        default: null
        description: Phrase and reordering tables.
        title: Table
      lm:
        anyOf:
        - enum:
          - embedded
          - moses
          type: string
        - type: 'null'
        default: null
        description: moses is KenLM's lmplz.
        title: Lm
      decode:
        anyOf:
        - enum:
          - embedded
          - moses
          type: string
        - type: 'null'
        default: null
        description: See also moses.decoder.
        title: Decode
      tune:
        anyOf:
        - enum:
          - embedded
          - moses
          type: string
        - type: 'null'
        default: null
        description: moses is kbmira.
        title: Tune
    title: Stages
    type: object
  Stale:
    additionalProperties: false
    properties:
      hours:
        default: 36
        description: Longest wait for a good update.
        exclusiveMinimum: 0
        title: Hours
        type: number
      slow_days:
        default: 10
        description: Longest wait for a good slow update.
        exclusiveMinimum: 0
        title: Slow Days
        type: number
    title: Stale
    type: object
  Table:
    additionalProperties: false
    properties:
      max_length:
        default: 7
        description: Longest phrase, in tokens.
        maximum: 7
        minimum: 1
        title: Max Length
        type: integer
      good_turing:
        default: true
        description: Smooth phrase counts.
        title: Good Turing
        type: boolean
      keep_best:
        default: 50
        description: Options stored for a source phrase; 0 is all.
        minimum: 0
        title: Keep Best
        type: integer
      prune:
        default: true
        description: Leave out long out-of-domain pairs seen once, and quantise.
        title: Prune
        type: boolean
    title: Table
    type: object
  Tuning:
    additionalProperties: false
    properties:
      iterations:
        default: 8
        description: Most rounds of decoding and MIRA.
        maximum: 100
        minimum: 1
        title: Iterations
        type: integer
      nbest:
        default: 100
        description: Translations listed for a sentence.
        maximum: 10000
        minimum: 2
        title: Nbest
        type: integer
      seed:
        default: 1
        description: Seeds tuning and the gate's bootstrap.
        minimum: 0
        title: Seed
        type: integer
    title: Tuning
    type: object
additionalProperties: false
properties:
  source:
    description: Language to translate from, such as en or pt-BR.
    pattern: ^[A-Za-z]{2,3}([-_][A-Za-z0-9]{2,8})*$
    title: Source
    type: string
  target:
    description: Language to translate into.
    pattern: ^[A-Za-z]{2,3}([-_][A-Za-z0-9]{2,8})*$
    title: Target
    type: string
  layout:
    default: 3-tables
    description: 'How the data is split into components: old-new, in-out, 3-tables or batch.'
    enum:
    - old-new
    - in-out
    - 3-tables
    - batch
    title: Layout
    type: string
  toolchain:
    default: embedded
    description: embedded, or moses for your own Moses, MGIZA and KenLM.
    enum:
    - embedded
    - moses
    title: Toolchain
    type: string
  casing:
    default: truecase
    description: truecase, or lower to train and score on lower-cased text.
    enum:
    - truecase
    - lower
    title: Casing
    type: string
  update:
    default: both
    description: 'What a quick update rebuilds: both, table or lm.'
    enum:
    - both
    - table
    - lm
    title: Update
    type: string
  lms:
    default: by-domain
    description: by-domain (one in-domain and one out-of-domain language model, whatever the layout),
      separate (one for each table), or single.
    enum:
    - separate
    - single
    - by-domain
    title: Lms
    type: string
  reserve:
    default: 2000
    description: A slow update leaves the newest half of the in-domain pairs, up to this many, in
      NEW, so that NEW has tuned weights before the first quick update.
    minimum: 0
    title: Reserve
    type: integer
  protected:
    default: []
    description: Regular expressions for more text that is never translated, such as 'SKU-\w+'.
    items:
      type: string
    title: Protected
    type: array
  threads:
    default: 0
    description: Cores to use; 0 is all.
    minimum: 0
    title: Threads
    type: integer
  memory_mb:
    default: 4000
    description: Memory for building one table or LM.
    minimum: 100
    title: Memory Mb
    type: integer
  state_dir:
    default: state
    description: Folder of the ledger and locks. It must be on a local disk.
    title: State Dir
    type: string
  keep_releases:
    default: 5
    description: Newest releases of each engine that `gc` keeps.
    minimum: 0
    title: Keep Releases
    type: integer
  notify:
    anyOf:
    - type: string
    - type: 'null'
    default: null
    description: A shell command, run in the project folder when an update fails, is refused or rejects
      a file. It gets a JSON summary on standard input, and has a minute.
    title: Notify
  stages:
    $ref: '#/$defs/Stages'
    default:
      align: null
      table: null
      lm: null
      decode: null
      tune: null
    description: A toolchain for one stage; null follows above.
  cleaning:
    $ref: '#/$defs/Cleaning'
    default:
      max_tokens: 80
      max_ratio: 9.0
      screen: true
      skip_duplicates: false
    description: Pairs past these are set aside by `add`.
  alignment:
    $ref: '#/$defs/Alignment'
    default:
      effort: 1.0
    description: Word alignment.
  table:
    $ref: '#/$defs/Table'
    default:
      max_length: 7
      good_turing: true
      keep_best: 50
      prune: true
    description: Phrase tables.
  lm:
    $ref: '#/$defs/LanguageModel'
    default:
      order: 5
      prune: true
    description: Language models.
  search:
    $ref: '#/$defs/Search'
    default:
      pop_limit: 400
      stack: 400
      distortion_limit: 6
      table_limit: 20
    description: The decoder's beam.
  tuning:
    $ref: '#/$defs/Tuning'
    default:
      iterations: 8
      nbest: 100
      seed: 1
    description: Batch MIRA.
  held_out:
    $ref: '#/$defs/HeldOut'
    default:
      dev: 1000
      gate: 500
    description: Sampled from the in-domain pairs, a tenth at most, where you add no such set.
  gate:
    $ref: '#/$defs/Gate'
    default:
      significance: 0.05
      tolerance: 1.0
      report_test: slow
    description: The test that a release passes before it goes live.
  stale:
    $ref: '#/$defs/Stale'
    default:
      hours: 36.0
      slow_days: 10.0
    description: Past these, `status --check` exits 1.
  deadlines:
    $ref: '#/$defs/Deadlines'
    default:
      idle_minutes: 30.0
      step_hours: 48.0
    description: What counts as frozen, and is stopped.
  inbox:
    $ref: '#/$defs/Inbox'
    default:
      settle_seconds: 60.0
      partner_hours: 24.0
      keep_days: 30.0
      unconfirmed: false
    description: Files that each update takes in first.
  cluster:
    $ref: '#/$defs/Cluster'
    default:
      profile: null
      updates:
      - slow
      threads: 8
      options: []
      shard_pairs: 100000
      mgiza_shard_pairs: 1000000
      table_shard_pairs: 2000000
    description: Running jobs on other machines.
  live:
    $ref: '#/$defs/Online'
    default:
      memory: true
      tier: true
      max_pairs: 20000
      tuning_iterations: 1
    description: 'Online learning: what the server learns between updates.'
  server:
    $ref: '#/$defs/Server'
    default:
      host: 127.0.0.1
      port: 8080
      api_key: null
      write_key: null
      accept_no_key: false
      host_names: []
      engine: null
      xmlrpc_text: tokenised
      max_body_bytes: 1000000
      max_file_bytes: 10000000
      max_segment_chars: 5000
      max_segments: 1000
      max_queue: 64
      deadline_s: 30.0
    description: '`freshmt serve`.'
  moses:
    $ref: '#/$defs/Moses'
    default:
      root: null
      mgiza_root: null
      programs: {}
      decoder: moses
      accept_exposed_server: false
    description: Used by the stages that run on Moses.
  neural:
    $ref: '#/$defs/NeuralSettings'
    default:
      model: null
      prefix: null
      source_code: null
      target_code: null
      device: auto
      beam: 2
      strategy: a-posteriori
      optimizer: adam
      learning_rate: null
      relative_rate: 0.0005
      momentum: 0.0
      whitening: true
      margin: 1.5
      epochs: 1
      clip_norm: 1.0
      layers: body
      replay: 0
      matches: 1
      min_similarity: 0.0
      scale_by_similarity: false
      batch_size: 16
      batch_rate_factor: 6.0
      quick_epochs: 1
      quick_replay: 0.5
      max_epochs: 4
      new_model_epochs: 20
      patience: 2
      general_replay: 0.25
      base_share: 0.15
      probe_tolerance: 0.05
    description: The neural engine. It needs the extra freshmt[nmt].
required:
- source
- target
title: Settings
type: object
