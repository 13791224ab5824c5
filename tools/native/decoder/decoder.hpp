// Translates sentences with one system. Any number of threads may share a decoder.
#pragma once

#include <tuple>

#include "decoder/options.hpp"

namespace freshmt {

struct Translation {
  std::string text;
  float score;
  std::vector<float> features;
  std::vector<Link> links;
  // First source word, last source word, first target word.
  std::vector<std::tuple<uint32_t, uint32_t, uint32_t>> phrases;
};

struct Request {
  size_t nbest;
  bool distinct, with_alignments;
  size_t threads;
  std::vector<std::vector<Constraint>> constraints{};  // for each sentence, or empty
};

class Decoder {
 public:
  explicit Decoder(System system) : system_(std::move(system)) {}

  // For each sentence, its translations, best first.
  std::vector<std::vector<Translation>> translate(const std::vector<std::string>& sentences,
                                                  const Request& request);

 private:
  const System system_;
  Shortlists shortlists_;
};

}  // namespace freshmt
