// The camera, in perspective or orthographic. src/render/camera.rs sets these uniforms.
//
// A depth is a distance ahead of the eye. An orthographic view also sees what is behind its eye:
// its depths run from `near`, which is negative, to -`near`.
uniform mat4 clip_from_world;
uniform float near;
uniform float ortho_depth;   // the camera's distance in an orthographic view, and 0 in perspective
uniform float focal_pixels;  // covered by a unit length at an apparent depth of 1
uniform vec2 half_screen;    // pixels

// The depth that sets the size of something at this depth. It is also the w of clip space.
float apparent_depth(float depth) {
    return ortho_depth > 0.0 ? ortho_depth : depth;
}

float depth_from_clip(vec4 clip) {
    return ortho_depth > 0.0 ? -near * (clip.z / clip.w) : clip.w;
}

// What the depth buffer holds for this depth, from 0 to 1.
float stored_depth(float depth) {
    depth = max(depth, near);
    return ortho_depth > 0.0 ? 0.5 - 0.5 * depth / near : 1.0 - near / depth;
}

// Where nothing was drawn, it is 1e30.
float depth_from_stored(float stored) {
    if (stored >= 1.0) return 1e30;
    return ortho_depth > 0.0 ? near * (1.0 - 2.0 * stored) : near / (1.0 - stored);
}

// The point at this depth behind a pixel, from the eye: x right, y up and z forward.
vec3 view_position(vec2 pixel, float depth) {
    return vec3((pixel - half_screen) * (apparent_depth(depth) / focal_pixels), depth);
}

// The direction of a pixel's ray, along the same axes.
vec3 view_ray(vec2 pixel) {
    return ortho_depth > 0.0 ? vec3(0.0, 0.0, 1.0) : normalize(vec3(pixel - half_screen, focal_pixels));
}
