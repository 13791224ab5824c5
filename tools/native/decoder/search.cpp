#include "decoder/search.hpp"

#include <algorithm>
#include <tuple>

namespace freshmt {
namespace {

// In place of a candidate's state, until the language models have scored it.
constexpr StateId kGuessed = UINT32_MAX;
// By how much the words before a phrase may be hoped to raise its log probability.
constexpr float kGainFromHistory = 2;

// What an option adds to a hypothesis, the language models apart.
float score_after(const Option* before, const Option& option, float distortion) {
  const Orientation turn = orientation(before, option);
  const float score = distortion + option.score + option.backward[turn];
  return before ? score + before->forward[turn] : score;
}

}  // namespace

NodeId Search::run() {
  nodes_.assign(1, {nullptr, 0, lm_.sentence_start(), kNoNode, kNoNode});
  stack_.assign(1, {Coverage{}, kRoot, 0, 0, 0});
  entries_.clear();
  waiting_.resize(options_.longest_span() + 1);
  for (size_t covered = 0; covered < options_.sentence_length();) {
    close_stack(covered);
    fill_stack(++covered);
  }
  return stack_[0].node;
}

void Search::fill_stack(size_t covered) {
  cubes_.clear();
  cubes_.swap(waiting_[covered % waiting_.size()]);
  stack_.clear();
  stack_index_.reset(std::min<size_t>(system_.pop_limit, 4096));
  queue_.clear();
  for (uint32_t cube = 0; cube < cubes_.size(); ++cube) queue_.push_back(guess_corner(cube));
  std::make_heap(queue_.begin(), queue_.end());
  const auto push = [&](uint32_t cube, uint32_t entry, uint32_t option) {
    queue_.push_back(evaluate(cube, entry, option));
    std::push_heap(queue_.begin(), queue_.end());
  };
  for (size_t pops = 0; pops < system_.pop_limit && !queue_.empty();) {
    std::pop_heap(queue_.begin(), queue_.end());
    const Candidate best = queue_.back();
    queue_.pop_back();
    if (best.state == kGuessed) {
      push(best.cube, 0, 0);
      continue;
    }
    ++pops;
    add_to_stack(best);
    // Each cell has one parent, so none is visited twice.
    const Cube& cube = cubes_[best.cube];
    if (best.option + 1 < cube.options.size) push(best.cube, best.entry, best.option + 1);
    if (best.option == 0 && best.entry + 1 < cube.entries) push(best.cube, best.entry + 1, 0);
  }
}

// Most cubes never reach the top of the queue, so a cube enters it with a hopeful guess that costs
// no language model query, and is scored only if it gets there.
Search::Candidate Search::guess_corner(uint32_t cube_id) const {
  const Cube& cube = cubes_[cube_id];
  const Entry& entry = entries_[cube.first_entry];
  const Option& option = cube.options[0];
  float score = entry.score + score_after(nodes_[entry.node].option, option, cube.distortion);
  if (option.length) score += options_.target(option)[0].score_from_here;
  score += kGainFromHistory * lm_.total_weight();
  return {score + cube.future, score, kGuessed, cube_id, 0, 0};
}

Search::Candidate Search::evaluate(uint32_t cube_id, uint32_t entry, uint32_t option_id) {
  const Cube& cube = cubes_[cube_id];
  const Node& previous = nodes_[entries_[cube.first_entry + entry].node];
  const Option& option = cube.options[option_id];
  float score = score_after(previous.option, option, cube.distortion);

  StateId state = previous.state;
  for (const SentenceOptions::TargetWord& word : options_.target(option)) {
    if (state == word.state_before) {  // The history no longer matters.
      score += word.score_from_here;
      state = option.final_state;
      break;
    }
    const LmCache::Step step = lm_.step(state, word.id);
    score += step.score;
    state = step.state;
  }
  if (cube.coverage.gap == options_.sentence_length()) {
    score += lm_.step(state, lm_.sentence_end()).score;
  }
  score += previous.score;
  return {score + cube.future, score, state, cube_id, entry, option_id};
}

void Search::add_to_stack(const Candidate& candidate) {
  const Cube& cube = cubes_[candidate.cube];
  const Option& option = cube.options[candidate.option];
  const NodeId id = nodes_.size();
  nodes_.push_back({&option, candidate.score, candidate.state,
                    entries_[cube.first_entry + candidate.entry].node, kNoNode});
  auto [index, fresh] =
      stack_index_.insert(recombination_key(cube.coverage, option, candidate.state));
  if (fresh) {
    index = stack_.size();
    stack_.push_back({cube.coverage, id, option.end, candidate.score, cube.future});
    return;
  }
  Entry& entry = stack_[index];
  if (candidate.score > entry.score) {
    nodes_[id].next_rival = std::exchange(entry.node, id);
    entry.score = candidate.score;
  } else {
    nodes_[id].next_rival = std::exchange(nodes_[entry.node].next_rival, id);
  }
}

// Equal for hypotheses that score every continuation alike. Unlike Moses's, it leaves out the
// orientations that the coverage has made impossible, so more hypotheses recombine.
uint64_t Search::recombination_key(const Coverage& coverage, const Option& option,
                                   StateId state) const {
  if (coverage.gap == options_.sentence_length()) return 0;
  uint64_t key = combine(coverage.window, uint64_t(state) << 32 | coverage.gap << 16 | option.end);
  const auto bits = [&](Orientation turn) { return bit_cast<uint32_t>(option.forward[turn]); };
  const uint64_t monotone = coverage.covers(option.end) ? 0 : bits(kMonotone);
  key = combine(key, monotone << 32 | bits(kDiscontinuous));
  if (options_.scores_orientations() && option.start && !coverage.covers(option.start - 1)) {
    key = combine(key, uint64_t(option.start) << 32 | bits(kSwap));
  }
  return key >> 1;
}

void Search::close_stack(size_t covered) {
  if (stack_.size() > system_.stack_size) {
    std::nth_element(
        stack_.begin(), stack_.begin() + system_.stack_size, stack_.end(),
        [](const Entry& a, const Entry& b) { return a.score + a.future > b.score + b.future; });
    stack_.resize(system_.stack_size);
  }
  const auto group = [](const Entry& entry) {
    return std::tuple(entry.coverage.window, entry.coverage.gap, entry.end);
  };
  std::sort(stack_.begin(), stack_.end(), [&](const Entry& a, const Entry& b) {
    return group(a) != group(b) ? group(a) < group(b) : a.score > b.score;
  });
  size_t first = entries_.size();
  entries_.insert(entries_.end(), stack_.begin(), stack_.end());
  for (size_t end; first < entries_.size(); first = end) {
    for (end = first + 1;
         end < entries_.size() && group(entries_[end]) == group(entries_[first]);) {
      ++end;
    }
    add_cubes(covered, first, end - first);
  }
}

// Includes the jumps still owed: back to the first gap, and then over the words already done
// (after Moore and Quirk 2007). Without them, hypotheses that skip ahead crowd out better ones.
float Search::future(const Coverage& coverage, size_t end) const {
  if (coverage.gap == options_.sentence_length()) return 0;
  const size_t owed = jump(end, coverage.gap) + __builtin_popcountll(coverage.window);
  return coverage.future(options_) - system_.weights[system_.distortion_column] * owed;
}

// As in Moses, a phrase is allowed if the jump to it, and the jump from it back to the first gap,
// are both within the limit. So every hypothesis can be completed.
void Search::add_cubes(size_t covered, uint32_t first_entry, uint32_t entries) {
  const Entry& entry = entries_[first_entry];
  const size_t gap = entry.coverage.gap, limit = system_.distortion_limit;
  for (size_t start = gap; start == gap || start < gap + limit; ++start) {
    if (jump(entry.end, start) > limit) continue;
    const float distortion = -system_.weights[system_.distortion_column] * jump(entry.end, start);
    const size_t last_end = std::min({start + options_.longest_span(), options_.sentence_length(),
                                      start == gap ? SIZE_MAX : gap + limit});
    for (size_t end = start + 1; end <= last_end && !entry.coverage.covers(end - 1); ++end) {
      const Span<const Option> options = options_.of(start, end - start);
      if (!options.size) continue;
      const Coverage coverage = entry.coverage.with(start, end - start);
      waiting_[(covered + end - start) % waiting_.size()].push_back(
          {coverage, first_entry, entries, options, distortion, future(coverage, end)});
    }
  }
}

}  // namespace freshmt
