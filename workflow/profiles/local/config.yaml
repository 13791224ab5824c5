cores: all
# A failure in one engine must not stop the other.
keep-going: true
# The default solver takes longer to start than most quick jobs run.
scheduler: greedy
# freshmt holds its own lock, which the system releases, and names outputs by content.
nolock: true
# All but source-cache, which needs a home folder to write to. cron may give none.
shared-fs-usage:
  - persistence
  - input-output
  - software-deployment
  - software-deployment-cache
  - sources
  - storage-local-copies
