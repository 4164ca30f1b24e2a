// The grid in which smoke gathers. `Grid` in src/styles/smoke/params.rs has the same layout.
typedef struct {
    float4 corner_scale;  // the lowest corner, and voxels for each metre
    int4 size;            // w: all the voxels
    float4 tone_fade;     // as in Projection: the three terms of the place in the palette, and the fade
    float lead;           // seconds by which the frame is ahead of the last step
    float dt;
    float counts;         // what one particle adds to the grid
    float thickness;      // the optical depth across a voxel, for each count in it
    float reach;          // voxels at which the filter's weight comes to 0
    float floor_depth;    // voxels below the grid at which the smoke has faded away
    uint padding[2];
} Grid;

// No voxel is thicker. Real smoke spreads out as it rises, and particles that crowd together do
// not, so without a limit the source would look solid.
#define THICKEST 0.6f

// The optical depth across a voxel whose count of mass is this.
float extinction(uint mass, const Grid *grid) {
    // A voxel with no more than one stray particle's mass is dimmed, or it would show as a speck.
    float amount = mass, stray = grid->counts / (grid->reach * grid->reach * grid->reach);
    float depth = grid->thickness * amount * amount / (amount + stray);
    return depth / (1.0f + depth / THICKEST);
}

int4 voxel_at(int index, const Grid *grid) {
    int row = index / grid->size.x;
    return (int4)(index % grid->size.x, row % grid->size.y, row / grid->size.y, 0);
}

int index_of(int3 voxel, const Grid *grid) {
    return (voxel.z * grid->size.y + voxel.y) * grid->size.x + voxel.x;
}
