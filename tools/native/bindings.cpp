// freshmt._native. Its callers in train/ and decode/ check the settings before they get here.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "align/corpus.hpp"
#include "common/protected.hpp"
#include "decoder/decoder.hpp"
#include "live/features.hpp"
#include "live/spelling.hpp"
#include "lm/arpa.hpp"
#include "lm/kneser_ney.hpp"
#include "table/join.hpp"
#include "table/moses_text.hpp"
#include "table/score.hpp"
#include "tune/mira.hpp"

namespace nb = nanobind;
using namespace freshmt;
using namespace nb::literals;

namespace {

using WithoutGil = nb::call_guard<nb::gil_scoped_release>;
using Sentences = std::vector<std::string>;
using Integers = nb::ndarray<const int64_t, nb::c_contig, nb::device::cpu>;
using Forms = std::vector<std::pair<std::vector<std::string>, float>>;
using Terms = std::vector<std::tuple<size_t, size_t, Forms, std::string, std::string, bool>>;
template <class Model>
using Placed = std::vector<std::pair<std::shared_ptr<const Model>, size_t>>;

// Text from files need not be valid UTF-8.
nb::object to_text(std::string_view text) {
  return nb::steal(PyUnicode_DecodeUTF8(text.data(), text.size(), "replace"));
}

void raise_as(const char* type, const char* message) {
  PyErr_SetObject(nb::module_::import_("freshmt.errors").attr(type).ptr(), to_text(message).ptr());
}

void translate_exception(const std::exception_ptr& exception, void*) {
  try {
    std::rethrow_exception(exception);
  } catch (const InputError& error) {
    raise_as("InputError", error.what());
  } catch (const Failure& error) {
    raise_as("FreshmtError", error.what());
  } catch (const std::bad_alloc&) {
    raise_as("FreshmtError", "Out of memory. Use fewer threads or a smaller memory budget.");
  }
}

void make_decoder(Decoder* decoder, const Placed<PairTable>& tables,
                  const std::vector<size_t>& table_limits, const Placed<PairTable>& reorderings,
                  const Placed<LanguageModel>& lms, size_t distortion_column, size_t word_column,
                  size_t phrase_column, size_t unknown_column, std::vector<float> weights,
                  size_t distortion_limit, size_t pop_limit, size_t stack_size,
                  size_t max_phrase_length, bool protects, std::shared_ptr<const LiveTier> tier,
                  size_t tier_column) {
  System system{{},
                {},
                {},
                distortion_column,
                word_column,
                phrase_column,
                unknown_column,
                std::move(weights),
                distortion_limit,
                pop_limit,
                stack_size,
                max_phrase_length,
                protects};
  for (size_t i = 0; i < tables.size(); ++i) {
    system.tables.push_back({{tables[i].first, tables[i].second}, table_limits.at(i)});
  }
  for (const auto& [model, column] : reorderings) system.reorderings.push_back({model, column});
  for (const auto& [model, column] : lms) system.lms.push_back({model, column});
  system.live = {std::move(tier), tier_column};
  new (decoder) Decoder(std::move(system));
}

template <class Array>
Span<typename Array::Scalar> span_of(const Array& array) {
  return {array.data(), array.size()};
}

// The fields of a TextSide.
using Text =
    std::tuple<Sentences, nb::ndarray<const int32_t, nb::c_contig, nb::device::cpu>, Integers,
               Integers, Integers, Integers, nb::ndarray<int64_t, nb::c_contig, nb::device::cpu>>;

TextSide side_of(const Text& text) {
  return std::apply([](const Sentences& words,
                       const auto&... arrays) { return TextSide{words, span_of(arrays)...}; },
                    text);
}

void align_texts(const Text& source, const Text& target,
                 const std::tuple<Integers, Integers, Integers>& lexicon, size_t sweeps,
                 size_t threads, const Path& links) {
  const auto& [sources, targets, counts] = lexicon;
  align_corpus({side_of(source), side_of(target)},
               {span_of(sources), span_of(targets), span_of(counts)}, sweeps, threads, links);
}

using Matrix = nb::ndarray<const float, nb::ndim<2>, nb::c_contig, nb::device::cpu>;

std::vector<Epoch> mira(const std::vector<std::pair<Matrix, Matrix>>& lists,
                        std::vector<double> start, const std::vector<std::vector<size_t>>& orders) {
  std::vector<Hypotheses> sentences;
  for (const auto& [features, statistics] : lists) {
    const size_t count = features.shape(1);
    if (!count || features.shape(0) != start.size() ||
        statistics.size() != count * kBleuStatistics) {
      throw Failure("An n-best list is empty, or does not fit the weights.");
    }
    sentences.push_back({count, features.data(), statistics.data()});
  }
  return run_mira(sentences, std::move(start), orders);
}

// The binding keeps the arrays alive.
void make_tier(LiveTier* tier, const std::vector<std::vector<Integers>>& files) {
  std::vector<Priors> priors;
  for (const std::vector<Integers>& arrays : files) {
    const auto at = [&](size_t i) { return span_of(arrays.at(i)); };
    priors.push_back(
        {{{at(0), at(1), at(2), at(3)}, {at(4), at(5), at(6), at(7)}}, at(8), at(9), at(10)});
  }
  new (tier) LiveTier(std::move(priors));
}

std::vector<Link> learn(LiveTier& tier, int64_t number, std::string source, std::string target,
                        std::vector<int64_t> source_keys, std::vector<int64_t> target_keys) {
  const auto pair = std::make_shared<LivePair>(number, std::move(source), std::move(target));
  pair->keys[kSource] = std::move(source_keys);
  pair->keys[kTarget] = std::move(target_keys);
  for (const Side side : {kSource, kTarget}) {
    if (pair->keys[side].size() != pair->words[side].size() ||
        pair->words[side].size() > kMaxSentenceWords) {
      throw Failure("A pair for the tier is too long, or lacks a key for each word.");
    }
  }
  tier.learn(pair);
  return pair->links;
}

auto run(Decoder& decoder, const Sentences& sentences, const Request& request) {
  const nb::gil_scoped_release without_gil;
  return decoder.translate(sentences, request);
}

nb::list translate(Decoder& decoder, const Sentences& sentences, size_t nbest, bool distinct,
                   size_t threads, const std::vector<Terms>& terms) {
  Request request{nbest, distinct, true, threads};
  for (const Terms& own : terms) {
    std::vector<Constraint>& constraints = request.constraints.emplace_back();
    for (const auto& [start, end, forms, initial, inner, is_corrected] : own) {
      constraints.push_back({start, end, {}, initial, inner, is_corrected});
      for (const auto& [words, cost] : forms) constraints.back().forms.push_back({words, cost});
    }
  }
  nb::list lists;
  for (const auto& translations : run(decoder, sentences, request)) {
    nb::list list;
    for (const auto& [text, score, features, links, phrases] : translations) {
      list.append(nb::make_tuple(to_text(text), score, features, links, phrases));
    }
    lists.append(list);
  }
  return lists;
}

nb::tuple nbest_lists(Decoder& decoder, const Sentences& sentences, size_t size, size_t threads) {
  nb::list sizes, texts;
  std::vector<float> features;
  for (const auto& translations : run(decoder, sentences, {size, true, false, threads})) {
    sizes.append(translations.size());
    for (const Translation& translation : translations) {
      texts.append(to_text(translation.text));
      features.insert(features.end(), translation.features.begin(), translation.features.end());
    }
  }
  return nb::make_tuple(sizes, texts, nb::bytes(features.data(), features.size() * sizeof(float)));
}

}  // namespace

NB_MODULE(_native, module) {
  nb::register_exception_translator(translate_exception);
  nb::set_leak_warnings(false);  // A daemon thread may hold a decoder at exit.
  module.attr("MAGIC") = nb::bytes(kMagic.data(), kMagic.size());
  module.attr("MAX_ORDER") = kMaxOrder;
  module.attr("MAX_DISTORTION") = kMaxDistortion;
  module.attr("MAX_SENTENCE_WORDS") = kMaxSentenceWords;
  module.attr("LIVE_FEATURES") = size_t(live::kFeatures);

  nb::enum_<ModelKind>(module, "TableKind")
      .value("PHRASE", ModelKind::kPhraseTable)
      .value("REORDERING", ModelKind::kReorderingTable);

  module.def("align_corpus", &align_texts, WithoutGil());
  module.def("run_mira", &mira, WithoutGil());
  module.def("build_table", &build_table, WithoutGil());
  module.def("join_tables", &join_tables, WithoutGil());
  module.def("pack_table", &pack_table, WithoutGil());
  module.def("write_table_text", &write_table_text, WithoutGil());
  module.def("same_spans", &same_spans);
  module.def("adds_span", &adds_span);
  module.def("is_near_miss", &is_near_miss);
  module.def("build_lm", &build_lm, WithoutGil());
  module.def("pack_lm", &pack_lm, WithoutGil());
  module.def("write_arpa", &write_arpa, WithoutGil());

  nb::class_<PairTable>(module, "PairTable")
      .def(nb::init<const Path&, ModelKind>())
      .def_prop_ro("score_count", &PairTable::score_count);

  nb::class_<LanguageModel>(module, "LanguageModel")
      .def(nb::init<const Path&>())
      .def_prop_ro("order", &LanguageModel::order)
      .def("score_words", &LanguageModel::score_words);

  nb::class_<LiveTier>(module, "LiveTier")
      .def("__init__", &make_tier, "priors"_a.noconvert(), nb::keep_alive<1, 2>())
      .def("learn", &learn, WithoutGil())
      .def("forget", &LiveTier::forget, WithoutGil())
      .def_prop_ro("entries", &LiveTier::entries);

  nb::class_<Decoder>(module, "Decoder")
      .def("__init__", &make_decoder, "tables"_a, "table_limits"_a, "reorderings"_a, "lms"_a,
           "distortion_column"_a, "word_column"_a, "phrase_column"_a, "unknown_column"_a,
           "weights"_a, "distortion_limit"_a, "pop_limit"_a, "stack_size"_a, "max_phrase_length"_a,
           "protects"_a, "tier"_a.none() = nb::none(), "tier_column"_a = 0)
      .def("translate", &translate)
      .def("nbest_lists", &nbest_lists);
}
