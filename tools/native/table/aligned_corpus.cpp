#include "table/aligned_corpus.hpp"

#include "common/text.hpp"
#include "table/pair_table.hpp"

namespace freshmt {
namespace {

constexpr WordId kNull = kBoundary;

class SideReader {
 public:
  SideReader(const std::string& path, const TextFile& links, size_t lines, size_t link_count,
             CorpusSide& side, Workspace& workspace)
      : text_(path, path), side_(side) {
    if (const size_t own = text_.count_lines(); own != lines) {
      throw InputError(path + " has " + std::to_string(own) + " lines, but " + links.name() +
                       " has " + std::to_string(lines) + ". Align this text again.");
    }
    const size_t size = count_words(text_.bytes()) + lines + 1;
    if (std::max(size, link_count) > kMaxCorpusWords) {
      throw InputError(path + ": over 2 billion words or links. Use less text.");
    }
    side.words = workspace.array<WordId>(size);
    side.tokens = workspace.array<CorpusSide::Token>(size + 1);
    side.linked = workspace.array<uint32_t>(link_count + lines + 1);
    side.tokens[1].first_link = 1;
  }

  uint32_t length() const { return end_ - start_ - 1; }

  void read_sentence(VocabularyBuilder& vocabulary) {
    std::string_view line;
    text_.next(line);
    start_ = end_;
    for_each_word(line, [&](std::string_view word) {
      if (word == "|||") text_.refuse("'|||' would break a phrase table. Escape the text first.");
      side_.words[end_++] = vocabulary.add(word);
    });
    side_.words[end_++] = kBoundary;
  }

  // Takes links from this side's words to the other's, counted within the sentences.
  void link_sentence(std::vector<Link>& links, const SideReader& other) {
    std::sort(links.begin(), links.end());
    links.erase(std::unique(links.begin(), links.end()), links.end());
    auto link = links.begin();
    uint32_t count = side_.tokens[start_].first_link;
    for (uint32_t at = start_; at < end_; side_.tokens[++at].first_link = count) {
      for (; link != links.end() && start_ + link->first == at; ++link) {
        side_.linked[count++] = other.start_ + link->second;
      }
    }
  }

 private:
  TextFile text_;
  CorpusSide& side_;
  uint32_t start_ = 1, end_ = 1;
};

// Calls visit(word) for each word linked to this position, or for NULL if there is none.
template <class Visit>
void for_each_partner(const CorpusSide& side, size_t at, const CorpusSide& other, Visit visit) {
  for (const uint32_t linked : side.links(at)) visit(other.words[linked]);
  if (!side.links(at).size) visit(kNull);
}

// All of a word's links lie inside any phrase pair that holds it, so its share of the pair's
// lexical weight depends only on its position.
void weigh_words(CorpusSide& side, const CorpusSide& other, size_t vocabulary_size) {
  FlatMap<uint32_t> together;
  std::vector<uint32_t> totals(vocabulary_size);
  for (size_t at = 0; at < side.words.size; ++at) {
    if (side.words[at] == kBoundary) continue;
    for_each_partner(side, at, other, [&](WordId partner) {
      ++together[uint64_t(side.words[at]) << 32 | partner];
      ++totals[partner];
    });
  }
  for (size_t at = 0; at < other.words.size; ++at) {
    if (!other.links(at).size) ++totals[other.words[at]];
  }
  for (size_t at = 0; at < side.words.size; ++at) {
    if (side.words[at] == kBoundary) continue;
    double sum = 0, partners = 0;
    for_each_partner(side, at, other, [&](WordId partner) {
      const double count = *together.find(uint64_t(side.words[at]) << 32 | partner);
      // Moses keeps seven decimals of these.
      sum += std::max(1.0, std::rint(count / totals[partner] * 1e7)) * 1e-7;
      ++partners;
    });
    side.tokens[at].lexical_weight = std::log(float(sum / partners));
  }
}

}  // namespace

AlignedCorpus::AlignedCorpus(const std::string& source_path, const std::string& target_path,
                             const std::string& links_path, VocabularyBuilder& vocabulary,
                             Workspace& workspace) {
  vocabulary.add("");  // kBoundary
  TextFile text(links_path, links_path);
  const size_t lines = text.count_lines(), link_count = count_words(text.bytes());
  SideReader sources(source_path, text, lines, link_count, source, workspace);
  SideReader targets(target_path, text, lines, link_count, target, workspace);
  std::vector<Link> links;
  for (std::string_view line; text.next(line);) {
    sources.read_sentence(vocabulary);
    targets.read_sentence(vocabulary);
    links.assign(1, {sources.length(), targets.length()});
    for_each_word(line, [&](std::string_view word) {
      auto& [from, to] = links.emplace_back();
      if (!parse_link(word, from, to) || from >= sources.length() || to >= targets.length()) {
        text.refuse(quote(word) + " is not a link between sentences of " +
                    std::to_string(sources.length()) + " and " + std::to_string(targets.length()) +
                    " words. Links are source-target, counted from 0.");
      }
    });
    sources.link_sentence(links, targets);
    for (Link& link : links) std::swap(link.first, link.second);
    targets.link_sentence(links, sources);
  }
  weigh_words(source, target, vocabulary.size());
  weigh_words(target, source, vocabulary.size());
}

size_t AlignedCorpus::start_of(size_t line) const {
  size_t at = 1;
  for (; line && at < source.words.size; ++at) line -= source.words[at] == kBoundary;
  return at;
}

}  // namespace freshmt
