// Products of a layer's weights with the few rows that one sentence gives, on one thread.
//
// A general library first copies the weights into its own layout, and then multiplies. With few
// rows the copy takes most of the time. These read the weights once, in place, and fetch the next
// ones while they multiply. All matrices are dense and stored by rows.
#pragma once

#include <cstddef>

namespace freshmt::thin {

// `inputs` must be a multiple of this.
constexpr size_t kLanes = 16;

// The weights are outputs x inputs; `x` is rows x inputs; `y` is rows x outputs.
struct Shape {
  size_t rows, outputs, inputs;
};

// The others may be called only if this holds: they need AVX-512.
bool available();

// y = x weights'
void forward(Shape shape, const float* weights, const float* x, float* y);
// x = y weights
void backward(Shape shape, const float* weights, float* x, const float* y);
// weights += scale y' x
void update(Shape shape, float* weights, const float* x, const float* y, float scale);

}  // namespace freshmt::thin
