#include "neural/thin.hpp"

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <vector>

#ifdef __x86_64__
#include <immintrin.h>

#define WIDE [[gnu::target("avx512f")]]
#define UNROLL _Pragma("GCC unroll 8")

namespace freshmt::thin {
namespace {

using Vector = __m512;

// Tiles of 24 sums leave eight of the 32 registers for operands.
constexpr size_t kDotWeights = 8, kDotRows = 3, kSumRows = 6, kSumVectors = 4;
// Inputs of a tile of dot products, so that its weights stay in the first cache.
constexpr size_t kDotLength = 512;
// Rows of weights that `backward` takes at a time.
constexpr size_t kPanel = 32;

size_t tiles(size_t size, size_t tile) { return (size + tile - 1) / tile; }

// The gradient of a softmax has numbers so small that Intel's processors take them in microcode.
class FlushTinyNumbers {
 public:
  FlushTinyNumbers() { _mm_setcsr(before_ | kFlushResultsAndOperands); }
  ~FlushTinyNumbers() { _mm_setcsr(before_); }

 private:
  static constexpr unsigned kFlushResultsAndOperands = 0x8040;
  const unsigned before_ = _mm_getcsr();
};

// Fetches the `size` weights that follow those in use, spread evenly over `steps` calls.
class Lookahead {
 public:
  Lookahead(const float* in_use, size_t size, size_t steps)
      : next_(reinterpret_cast<uintptr_t>(in_use) + size * sizeof(float)),
        stride_(tiles(size * sizeof(float), std::max<size_t>(steps, 1))) {}

  void step() {
    __builtin_prefetch(reinterpret_cast<const void*>(next_), 0, 2);
    next_ += stride_;
  }

 private:
  uintptr_t next_;
  size_t stride_;
};

WIDE inline Vector load(const float* start) {
  __m512 value = _mm512_loadu_ps(start);
  asm("" : "+v"(value));  // Or the compiler loads it again for each product.
  return value;
}

// The sums of neighbouring lanes: those of `a` in the first half, those of `b` in the second.
WIDE inline Vector fold(Vector a, Vector b) {
  const auto even = _mm512_setr_epi32(0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30);
  const auto odd = _mm512_add_epi32(even, _mm512_set1_epi32(1));
  return _mm512_permutex2var_ps(a, even, b) + _mm512_permutex2var_ps(a, odd, b);
}

// Adds to `y` the dot products of up to `Rows` rows of `x` with `count` rows of weights.
template <size_t Rows = kDotRows>
WIDE void add_dots(Shape shape, size_t rows, size_t count, size_t length, const float* weights,
                   const float* x, float* y, Lookahead& lookahead) {
  if constexpr (Rows > 1)
    if (rows < Rows)
      return add_dots<Rows - 1>(shape, rows, count, length, weights, x, y, lookahead);
  Vector sums[Rows][kDotWeights] = {};
  const float* starts[kDotWeights];
  UNROLL for (size_t w = 0; w < kDotWeights; ++w) {
    starts[w] = weights + std::min(w, count - 1) * shape.inputs;
  }
  Lookahead ahead = lookahead;  // A copy can stay in registers.
  for (size_t at = 0; at < length; at += kLanes) {
    ahead.step();
    Vector values[Rows];
    UNROLL for (size_t row = 0; row < Rows; ++row) values[row] = load(x + row * shape.inputs + at);
    UNROLL for (size_t w = 0; w < kDotWeights; ++w) {
      const Vector weight = load(starts[w] + at);
      UNROLL for (size_t row = 0; row < Rows; ++row) sums[row][w] += weight * values[row];
    }
  }
  lookahead = ahead;
  UNROLL for (size_t row = 0; row < Rows; ++row) {
    const Vector* s = sums[row];
    const Vector halves =
        fold(fold(fold(s[0], s[1]), fold(s[2], s[3])), fold(fold(s[4], s[5]), fold(s[6], s[7])));
    const Vector dots = fold(halves, halves);
    float* out = y + row * shape.outputs;
    if (count == kDotWeights) {
      UNROLL for (size_t w = 0; w < kDotWeights; ++w) out[w] += dots[w];
    } else {
      for (size_t w = 0; w < count; ++w) out[w] += dots[w];
    }
  }
}

// Each of `rows` rows of `out` gains a weighted sum of the `terms` rows of `in`.
struct Sums {
  size_t rows, terms, width;
  // Of the first row's terms; those of the next row are `factor_stride` further on.
  const float* factors;
  size_t factor_stride;
  const float* in;
  float* out;
};

template <size_t Vectors, size_t Rows = kSumRows>
WIDE void add_tile(const Sums& job, size_t first, size_t column, Lookahead& lookahead) {
  if constexpr (Rows > 1)
    if (job.rows - first < Rows) return add_tile<Vectors, Rows - 1>(job, first, column, lookahead);
  Vector sums[Rows][Vectors] = {};
  const float* factors = job.factors + first * job.factor_stride;
  Lookahead ahead = lookahead;
  for (size_t term = 0; term < job.terms; ++term) {
    ahead.step();
    const float* start = job.in + term * job.width + column;
    Vector in[Vectors];
    UNROLL for (size_t v = 0; v < Vectors; ++v) in[v] = load(start + v * kLanes);
    UNROLL for (size_t row = 0; row < Rows; ++row) {
      const float factor = factors[row * job.factor_stride + term];
      UNROLL for (size_t v = 0; v < Vectors; ++v) sums[row][v] += factor * in[v];
    }
  }
  lookahead = ahead;
  float* const corner = job.out + first * job.width + column;
  const size_t width = job.width;
  UNROLL for (size_t row = 0; row < Rows; ++row) {
    UNROLL for (size_t v = 0; v < Vectors; ++v) {
      float* out = corner + row * width + v * kLanes;
      _mm512_storeu_ps(out, _mm512_loadu_ps(out) + sums[row][v]);
    }
  }
}

void add_sums(const Sums& job, const float* weights, size_t weight_rows) {
  constexpr size_t kStrip = kSumVectors * kLanes;
  const size_t steps = tiles(job.rows, kSumRows) * tiles(job.width, kStrip) * job.terms;
  Lookahead lookahead(weights, weight_rows * job.width, steps);
  for (size_t column = 0; column < job.width;) {
    const bool whole = column + kStrip <= job.width;
    for (size_t first = 0; first < job.rows; first += kSumRows) {
      if (whole) {
        add_tile<kSumVectors>(job, first, column, lookahead);
      } else {
        add_tile<1>(job, first, column, lookahead);
      }
    }
    column += whole ? kStrip : kLanes;
  }
}

}  // namespace

bool available() { return __builtin_cpu_supports("avx512f"); }

void forward(Shape shape, const float* weights, const float* x, float* y) {
  const FlushTinyNumbers flush;
  const auto [rows, outputs, inputs] = shape;
  std::fill_n(y, rows * outputs, 0.0f);
  for (size_t first = 0; first < outputs; first += kDotWeights) {
    const size_t count = std::min(kDotWeights, outputs - first);
    const float* panel = weights + first * inputs;
    Lookahead lookahead(panel, count * inputs, tiles(rows, kDotRows) * inputs / kLanes);
    for (size_t at = 0; at < inputs; at += kDotLength)
      for (size_t row = 0; row < rows; row += kDotRows)
        add_dots(shape, rows - row, count, std::min(kDotLength, inputs - at), panel + at,
                 x + row * inputs + at, y + row * outputs + first, lookahead);
  }
}

void backward(Shape shape, const float* weights, float* x, const float* y) {
  const FlushTinyNumbers flush;
  const auto [rows, outputs, inputs] = shape;
  std::fill_n(x, rows * inputs, 0.0f);
  for (size_t first = 0; first < outputs; first += kPanel) {
    const size_t count = std::min(kPanel, outputs - first);
    const float* panel = weights + first * inputs;
    add_sums({rows, count, inputs, y + first, outputs, panel, x}, panel, count);
  }
}

void update(Shape shape, float* weights, const float* x, const float* y, float scale) {
  const FlushTinyNumbers flush;
  const auto [rows, outputs, inputs] = shape;
  constexpr size_t kOutputs = 2 * kSumRows;
  std::vector<float> factors(kOutputs * rows);
  for (size_t first = 0; first < outputs; first += kOutputs) {
    const size_t count = std::min(kOutputs, outputs - first);
    for (size_t row = 0; row < rows; ++row)
      for (size_t output = 0; output < count; ++output)
        factors[output * rows + row] = scale * y[row * outputs + first + output];
    float* panel = weights + first * inputs;
    add_sums({count, rows, inputs, factors.data(), rows, x, panel}, panel, count);
  }
}

}  // namespace freshmt::thin

#else

namespace freshmt::thin {

bool available() { return false; }
void forward(Shape, const float*, const float*, float*) { std::abort(); }
void backward(Shape, const float*, float*, const float*) { std::abort(); }
void update(Shape, float*, const float*, const float*, float) { std::abort(); }

}  // namespace freshmt::thin

#endif
