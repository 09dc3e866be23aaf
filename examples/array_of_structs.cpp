// Host and kernel declare the same struct. The cl_ types have the size and alignment of OpenCL C's.

#include "example.h"

const char* const source = R"(
typedef struct {
  float2 position, velocity;
  int bounces;
} Ball;

kernel void move(global Ball* balls, float time) {
  Ball ball = balls[get_global_id(0)];
  ball.position += ball.velocity * time;
  if (ball.position.y < 0) {
    ball.position.y = -ball.position.y;
    ball.velocity.y = -ball.velocity.y;
    ball.bounces++;
  }
  balls[get_global_id(0)] = ball;
})";

struct Ball {
  cl_float2 position, velocity;
  cl_int bounces;
};

int main() {
  const size_t count = 200'000;
  const auto heights = random_values<float>(count, 20);
  std::vector<Ball> balls(count);
  for (size_t i = 0; i < count; ++i) balls[i] = {.position = {{0, heights[i]}}, .velocity = {{1, -5}}};
  const cl::Buffer buffer = to_device(balls);

  const cl::Program program(source, /*build=*/true);
  const double time = launch({program, "move"}, count, cl::NullRange, buffer, 2.0F);

  balls = from_device<Ball>(buffer);
  bool correct = true;
  for (size_t i = 0; i < count; ++i) {
    const bool bounced = heights[i] < 10;
    correct &= balls[i].position.s[0] == 2 && balls[i].position.s[1] == std::abs(heights[i] - 10) &&
               balls[i].velocity.s[1] == (bounced ? 5 : -5) && balls[i].bounces == (bounced ? 1 : 0);
  }
  return report("one step of 200,000 bouncing balls", correct, time);
}
