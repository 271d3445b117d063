// nvcc -std=c++20 --enable-tile -tilefatbin -arch=sm_100, followed by the same with -DNONE.
#ifndef NONE
#include "cuda_tile.h"
namespace ct = cuda::tiles;

[[cutile::hint(1000, occupancy = 3)]] __tile_global__ void doubled(float *in, float *out)
{
    auto i = ct::iota<ct::tile<int, ct::shape<128>>>();
    ct::store(out + i, ct::load(in + i) * 2.0f);
}

extern "C" __tile_global__ void one(float *out)
{
    *out = 1;
}
#endif
