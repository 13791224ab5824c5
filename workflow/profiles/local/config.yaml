cores: all
# A failure in one track must not stop the other.
keep-going: true
# The default solver takes longer to start than most quick jobs run.
scheduler: greedy
# freshmt holds its own lock, which the system releases, and names outputs by content.
nolock: true
drop-metadata: true
