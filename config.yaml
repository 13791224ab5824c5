# Language to translate from, such as en or pt-BR.
source: en

# Language to translate into.
target: fr

# How the data is split into components: old-new, in-out, 3-tables or batch.
layout: 3-tables

# embedded, or moses for your own Moses, MGIZA and KenLM.
toolchain: embedded

# truecase, or lower to train and score on lower-cased text.
casing: truecase

# What a quick update rebuilds: both, table or lm.
update: both

# by-domain (one in-domain and one out-of-domain language model, whatever the layout), separate
# (one for each table), or single.
lms: by-domain

# A slow update leaves the newest half of the in-domain pairs, up to this many, in NEW, so that
# NEW has tuned weights before the first quick update.
reserve: 2000

# Regular expressions for more text that is never translated, such as 'SKU-\w+'.
protected: []

# Cores to use; 0 is all.
threads: 0

# Memory for building one table or LM.
memory_mb: 4000

# Folder of the ledger and locks. It must be on a local disk.
state_dir: state

# Newest releases of each engine that `gc` keeps.
keep_releases: 5

# A shell command, run in the project folder when an update fails, is refused or rejects a file.
# It gets a JSON summary on standard input, and has a minute.
notify: null

# A toolchain for one stage; null follows above.
stages:
  # embedded is freshmt's own; moses is MGIZA.
  align: null
  # Phrase and reordering tables.
  table: null
  # moses is KenLM's lmplz.
  lm: null
  # See also moses.decoder.
  decode: null
  # moses is kbmira.
  tune: null

# Pairs past these are set aside by `add`.
cleaning:
  # Most words and marks on either side.
  max_tokens: 80
  # Most tokens on one side for each on the other.
  max_ratio: 9.0
  # Set aside in-domain pairs that are in the wrong language, or do not fit each other.
  screen: true
  # Leave out a file's pairs that the project has already.
  skip_duplicates: false

# Word alignment.
alignment:
  # Scales the embedded aligner's sweeps.
  effort: 1.0

# Phrase tables.
table:
  # Longest phrase, in tokens.
  max_length: 7
  # Smooth phrase counts.
  good_turing: true
  # Options stored for a source phrase; 0 is all.
  keep_best: 50
  # Leave out long out-of-domain pairs seen once, and quantise.
  prune: true

# Language models.
lm:
  # Longest n-gram.
  order: 5
  # Leave out long out-of-domain n-grams seen once.
  prune: true

# The decoder's beam.
search:
  # Hypotheses tried for each stack.
  pop_limit: 400
  # Hypotheses kept in each stack.
  stack: 400
  # Longest jump, in source words.
  distortion_limit: 6
  # Options used for a source phrase and table.
  table_limit: 20

# Batch MIRA.
tuning:
  # Most rounds of decoding and MIRA.
  iterations: 8
  # Translations listed for a sentence.
  nbest: 100
  # Seeds tuning and the gate's bootstrap.
  seed: 1

# Sampled from the in-domain pairs, a tenth at most, where you add no such set.
held_out:
  # Most pairs sampled for tuning.
  dev: 1000
  # Most pairs sampled for the gate.
  gate: 500

# The test that a release passes before it goes live.
gate:
  # Refuse a drop in BLEU with a p-value under this.
  significance: 0.05
  # Pass a drop of up to this many BLEU points, even so. 0 counts as 1.
  tolerance: 1.0
  # When the test set is scored; slow covers every update that tunes.
  report_test: slow

# Past these, `status --check` exits 1.
stale:
  # Longest wait for a good update.
  hours: 36.0
  # Longest wait for a good slow update.
  slow_days: 10.0

# What counts as frozen, and is stopped.
deadlines:
  # A job on this machine that uses no CPU for this long.
  idle_minutes: 30.0
  # An update in which no job ends for this long, a cluster's queue included.
  step_hours: 48.0

# Files that each update takes in first.
inbox:
  # A file that changed more recently waits for the next update.
  settle_seconds: 60.0
  # How long one side of a text waits for the other.
  partner_hours: 24.0
  # How long a file stays in inbox/taken. Its pairs are stored.
  keep_days: 30.0
  # Take drafts too, as `add --unconfirmed`.
  unconfirmed: false

# Running jobs on other machines.
cluster:
  # slurm, or the folder of your own Snakemake profile. Without one, jobs run on this machine.
  profile: null
  # The updates that use the profile.
  updates: [slow]
  # Most cores for one job on the cluster.
  threads: 8
  # More of Snakemake's flags, as [--default-resources, slurm_partition=long].
  options: []
  # A larger corpus is tokenised and aligned in shards of at most this size, with or without a
  # cluster.
  shard_pairs: 100000
  # The same for MGIZA, which learns from each shard alone.
  mgiza_shard_pairs: 1000000
  # The same for an embedded table, whose shards are pruned alone.
  table_shard_pairs: 2000000

# Online learning: what the server learns between updates.
live:
  # Answer an in-domain source with its newest translation in force.
  memory: true
  # Let the phrase-based engine learn from each post-edit at once.
  tier: true
  # Most post-edits that it holds, at a few kB each. The oldest leave first.
  max_pairs: 20000
  # Rounds of tuning for its weights at a slow update. 0 keeps the defaults.
  tuning_iterations: 1

# `freshmt serve`.
server:
  # Address to listen on, if served alone. Any but loopback needs api_key or accept_no_key.
  host: 127.0.0.1
  # 0 takes any free port.
  port: 8080
  # Clients must send this. Default, if served alone: $FRESHMT_API_KEY.
  api_key: null
  # Post-edits need this key, in place of api_key. Default, if alone: $FRESHMT_WRITE_KEY.
  write_key: null
  # Listen beyond loopback although there is no api_key.
  accept_no_key: false
  # Names, beside this machine's, that clients use for a server with no api_key.
  host_names: []
  # For requests and commands that name no engine: smt or nmt. Default: the one that scores better
  # on the gate pairs.
  engine: null
  # What XML-RPC clients send and get: tokenised, as with mosesserver, or raw.
  xmlrpc_text: tokenised
  # Largest request.
  max_body_bytes: 1000000
  # Largest request that uploads a file.
  max_file_bytes: 10000000
  # Longest segment.
  max_segment_chars: 5000
  # Most segments or post-edits in one request.
  max_segments: 1000
  # Most requests in progress or waiting, for each engine.
  max_queue: 64
  # A decoder silent for this long at its work is restarted.
  deadline_s: 30.0

# Used by the stages that run on Moses.
moses:
  # Holds bin/ and scripts/. Default: $MOSES_ROOT.
  root: null
  # MGIZA's programs. Default: $MGIZA_ROOT.
  mgiza_root: null
  # Single programs, as {lmplz: /path/lmplz}.
  programs: {}
  # moses2 is faster, but cannot say where inline tags belong.
  decoder: moses
  # Start mosesserver even where it cannot have a private network namespace. It then listens on
  # every interface, with no API key.
  accept_exposed_server: false

# The neural engine. It needs the extra freshmt[nmt].
neural:
  # Hugging Face name or folder of an encoder-decoder, such as Helsinki-NLP/opus-mt-en-de; or
  # new:tiny, new:small or new:base, to train one from nothing. Without one, the neural engine is
  # off.
  model: null
  # Text put before every source, such as '>>deu<< '. T5's is found by itself.
  prefix: null
  # The model's own code for the source language, such as NLLB's eng_Latn.
  source_code: null
  # The model's own code for the target language, such as NLLB's deu_Latn.
  target_code: null
  # Where the model runs: auto takes CUDA when it is present.
  device: auto
  # Translations that a release's search keeps; 1 is greedy.
  beam: 2
  # How `nmt stream` learns. In a project, static stops the server from learning post-edits; with
  # any other, it learns them a posteriori.
  strategy: a-posteriori
  # One of sgd, adam, adagrad and adadelta.
  optimizer: adam
  # One rate for all weights. Without it, adam takes relative_rate, sgd and adadelta take 0.1, and
  # adagrad 0.001.
  learning_rate: null
  # Adam's rate as a share of the typical weight in each tensor, so that one figure suits layers,
  # and models, of different scales. A model that updates have tuned takes less, down to a fifth
  # from 4,000 pairs on.
  relative_rate: 0.0005
  # Adam's first beta. At 0, a pair takes its whole effect at once.
  momentum: 0.0
  # With adam, damp each layer's gradient along its commonest inputs. A pair teaches more.
  whitening: true
  # Training lowers the right subword's score by this much, so that the model goes on learning
  # until that one leads clearly.
  margin: 1.5
  # Steps taken on each pair.
  epochs: 1
  # Longest gradient allowed; 0 turns clipping off.
  clip_norm: 1.0
  # What is tuned: all, body (all but the word embeddings), encoder, decoder or attention.
  layers: body
  # Older pairs, drawn at random, that a stream learns with each post-edit.
  replay: 0
  # Retrieved pairs tuned on before a translation.
  matches: 1
  # A retrieved pair less similar than this is ignored.
  min_similarity: 0.0
  # Tune on a match of similarity s for int(4s) epochs, at least one, with the rate multiplied by
  # the square root of s.
  scale_by_similarity: false
  # Pairs in a step of a quick or slow update, on average: fewer if they are long.
  batch_size: 16
  # Multiplies the peak rate in a quick or slow update.
  batch_rate_factor: 6.0
  # Passes of a quick update over the new pairs.
  quick_epochs: 1
  # Older pairs that a quick update mixes in, for each new one.
  quick_replay: 0.5
  # Passes of a slow update over the in-domain pairs. The rate falls to nothing over them.
  max_epochs: 4
  # Passes that train a new model from nothing, before it is fine-tuned.
  new_model_epochs: 20
  # A slow update stops after this many passes without a better result on dev.
  patience: 2
  # Out-of-domain pairs that a slow update mixes in for each in-domain one, so that the model
  # keeps its general knowledge.
  general_replay: 0.25
  # Share of the base model's weights in those that a slow update releases. More of it keeps more
  # general knowledge.
  base_share: 0.15
  # The server undoes an update that raises the probe set's loss by more than this share.
  probe_tolerance: 0.05
