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

# separate (a language model for each table), single, or by-domain (one in-domain and one out-
# of-domain, whatever the layout).
lms: separate

# A slow update leaves the newest half of the in-domain pairs, up to this many, in NEW, so that
# NEW has tuned weights before the first quick update.
reserve: 2000

# Cores to use; 0 is all.
threads: 0

# Memory for building one table or LM.
memory_mb: 4000

# Folder of the ledger and locks. It must be on a local disk.
state_dir: state

# A toolchain for one stage; null follows above.
stages:
  # embedded is eflomal; moses is MGIZA.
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

# Word alignment.
alignment:
  # Scales eflomal's sampling time.
  effort: 1.0

# Phrase tables.
table:
  # Longest phrase, in tokens.
  max_length: 7
  # Smooth phrase counts.
  good_turing: true
  # Options stored for a source phrase; 0 is all.
  keep_best: 50

# Language models.
lm:
  # Longest n-gram.
  order: 5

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
  gate: 300

# The test that a release passes before it goes live.
gate:
  # Refuse a drop in BLEU with a p-value under this.
  significance: 0.05
  # When the test set is scored; slow covers every update that tunes.
  report_test: slow

# `freshmt serve`.
server:
  # Address to listen on. Any but loopback needs api_key or accept_no_key.
  host: 127.0.0.1
  # 0 takes any free port.
  port: 8080
  # Clients must send this. Default: $FRESHMT_API_KEY.
  api_key: null
  # Post-edits need this key, in place of api_key. Default: $FRESHMT_WRITE_KEY.
  write_key: null
  # Listen beyond loopback although there is no api_key.
  accept_no_key: false
  # Names, beside localhost, by which clients reach a server with no api_key.
  host_names: []
  # What XML-RPC clients send and get: tokenised, as with mosesserver, or raw.
  xmlrpc_text: tokenised
  # Largest request.
  max_body_bytes: 1000000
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
