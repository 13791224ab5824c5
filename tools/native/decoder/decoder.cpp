#include "decoder/decoder.hpp"

#include "common/parallel.hpp"
#include "common/text.hpp"
#include "decoder/nbest.hpp"

namespace freshmt {
namespace {

// One thread's memory, reused from sentence to sentence.
class Worker {
 public:
  Worker(const System& system, Shortlists& shortlists)
      : system_(system),
        lm_(system),
        options_(system, shortlists, lm_),
        search_(system, options_, lm_) {}

  std::vector<Translation> translate(std::string_view sentence, Constraints constraints,
                                     const Request& request) {
    options_.collect(sentence, constraints);
    const NodeId last = search_.run();
    feature_rows_.reset(0);
    features_.clear();
    NBest nbest(search_.nodes(), options_, request.distinct);
    std::vector<Translation> translations;
    std::vector<NodeId> path;
    for (float score; translations.size() < request.nbest &&
                      nbest.path(last, translations.size(), path, score);) {
      translations.push_back(describe(path, score));
      if (request.with_alignments) align(path, translations.back());
    }
    return translations;
  }

 private:
  Translation describe(const std::vector<NodeId>& path, float score) {
    Translation translation{{}, score, std::vector<float>(system_.weights.size()), {}, {}};
    for (const NodeId id : path) {
      const float* features = features_of(id, id == path.back());
      for (float& sum : translation.features) sum += *features++;
      for (const auto& word : options_.target(*search_.nodes()[id].option)) {
        if (!translation.text.empty()) translation.text += ' ';
        translation.text += lm_.word(word.id).text;
      }
    }
    return translation;
  }

  // The search keeps only totals, so the features of a step are worked out when first needed.
  const float* features_of(NodeId id, bool is_last) {
    auto [row, fresh] = feature_rows_.insert(id);
    if (!fresh) return &features_[row];
    row = features_.size();
    features_.resize(row + system_.weights.size());
    float* features = &features_[row];

    const Node& node = search_.nodes()[id];
    const Node& previous = search_.nodes()[node.previous];
    const Option& option = *node.option;
    options_.add_features(option, features);
    features[system_.distortion_column] -=
        jump(previous.option ? previous.option->end : 0, option.start);
    const auto add_reordering = [&](const Option& scored, size_t index) {
      options_.for_each_reordering(scored, [&](size_t column, const float* scores) {
        features[column + index] += scores[index];
      });
    };
    const size_t turn = orientation(previous.option, option);
    add_reordering(option, turn);
    if (previous.option) add_reordering(*previous.option, kOrientations + turn);
    StateId state = previous.state;
    for (const auto& word : options_.target(option)) {
      lm_.add_features(state, word.id, features);
      state = lm_.step(state, word.id).state;
    }
    if (is_last) lm_.add_features(state, lm_.sentence_end(), features);
    return features;
  }

  void align(const std::vector<NodeId>& path, Translation& translation) const {
    uint32_t written = 0;
    for (const NodeId id : path) {
      const Option& option = *search_.nodes()[id].option;
      translation.phrases.emplace_back(option.start, option.end - 1, written);
      for (const auto& [from, to] : options_.links(option)) {
        translation.links.emplace_back(option.start + from, written + to);
      }
      written += option.length;
    }
  }

  const System& system_;
  LmCache lm_;
  SentenceOptions options_;
  Search search_;
  FlatMap<size_t> feature_rows_;
  std::vector<float> features_;
};

}  // namespace

std::vector<std::vector<Translation>> Decoder::translate(const std::vector<std::string>& sentences,
                                                         const Request& request) {
  const auto constraints = [&](size_t i) {
    if (i >= request.constraints.size()) return Constraints{};
    return Constraints{request.constraints[i].data(), request.constraints[i].size()};
  };
  for (size_t i = 0; i < sentences.size(); ++i) {
    const size_t words = count_words(sentences[i]);
    check_constraints(constraints(i), words);
    if (words > kMaxSentenceWords) {
      throw InputError("Sentence " + std::to_string(i + 1) + " has " + std::to_string(words) +
                       " words, and the limit is " + std::to_string(kMaxSentenceWords) +
                       ". Split it into sentences.");
    }
  }
  std::vector<std::vector<Translation>> translations(sentences.size());
  std::vector<std::optional<Worker>> workers(std::min(request.threads, sentences.size()));
  parallel_for(sentences.size(), workers.size(), [&](size_t sentence, size_t thread) {
    if (!workers[thread]) workers[thread].emplace(system_, shortlists_);
    translations[sentence] =
        workers[thread]->translate(sentences[sentence], constraints(sentence), request);
  });
  return translations;
}

}  // namespace freshmt
