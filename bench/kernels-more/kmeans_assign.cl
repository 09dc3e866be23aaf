// Finds each point's nearest centre. The features of one point lie together.
//! let POINTS 60013 5000011
//! let FEATURES 34
//! let CLUSTERS 11
//! global (POINTS+255)//256*256
//! local 256
//! in f32 POINTS*FEATURES 0 1
//! in f32 CLUSTERS*FEATURES 0 1
//! out i32 POINTS
//! i32 POINTS
//! i32 CLUSTERS
//! i32 FEATURES
//! tolerance 1e-3
__kernel void run(__global float *points, __global float *centres, __global int *membership,
                  int npoints, int nclusters, int nfeatures)
{
    unsigned int id = get_global_id(0);
    if (id >= npoints) return;

    int best = 0;
    float best_distance = FLT_MAX;
    for (int c = 0; c < nclusters; c++) {
        float distance = 0;
        for (int f = 0; f < nfeatures; f++) {
            float d = points[id * nfeatures + f] - centres[c * nfeatures + f];
            distance += d * d;
        }
        if (distance < best_distance) {
            best_distance = distance;
            best = c;
        }
    }
    membership[id] = best;
}
