// From the world to the picture.

// The layout of the one in src/view.rs.
typedef struct {
    float4 to_x, to_y, to_depth;
    uint width, height;
    float near;
    float lead;    // seconds by which the frame is ahead of the last step
    float dt;
    float streak;  // seconds of motion over which light is smeared
    float fade;
    float tone_base, tone_per_level, tone_per_speed;
    float ortho_depth;  // the camera's distance in an orthographic view, and 0 in perspective
    uint has_life_curves;
} Projection;

float project(float4 onto, float3 p) {
    return onto.x * p.x + (onto.y * p.y + (onto.z * p.z + onto.w));
}

// The depth that sets the size of something at this depth. An orthographic view has only one.
float apparent_depth(const Projection *projection, float depth) {
    return projection->ortho_depth > 0.0f ? projection->ortho_depth : depth;
}

// What OpenGL's depth buffer holds for this depth, from 0 to 1.
float stored_depth(const Projection *projection, float depth) {
    return projection->ortho_depth > 0.0f ? 0.5f - 0.5f * depth / projection->near : 1.0f - projection->near / depth;
}
