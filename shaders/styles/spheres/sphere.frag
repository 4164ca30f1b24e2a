// A lit ball on a square sprite, with the depth of its curved surface.
#ifdef GL_ARB_conservative_depth
#extension GL_ARB_conservative_depth : enable
layout(depth_greater) out float gl_FragDepth;
#endif

flat in vec3 albedo;
flat in float depth;
#ifdef QUADS
noperspective in vec2 place;
#endif
out vec4 color;

#ifdef SIZED
flat in float own_radius;
#define RADIUS own_radius
#else
uniform float usual_radius;
#define RADIUS usual_radius
#endif
uniform vec3 to_sun;   // these three as the camera sees them: x right, y up, z towards it
uniform vec3 halfway;  // between the sun and the eye
uniform vec3 to_sky;

// In render/camera.glsl, which follows this file since an extension must come first.
float stored_depth(float depth);

void main() {
#ifndef QUADS
    vec2 place = vec2(2.0, -2.0) * gl_PointCoord + vec2(-1.0, 1.0);
#endif
    float inside = 1.0 - dot(place, place);
    if (inside < 0.0) discard;
    vec3 normal = vec3(place, sqrt(inside));
    vec3 sky = vec3(0.16, 0.19, 0.26) * (1.2 + dot(normal, to_sky));
    vec3 sun = vec3(1.35, 1.25, 1.1) * max(dot(normal, to_sun), 0.0);
    float gleam = pow(max(dot(normal, halfway), 0.0), 32.0);
    color = vec4(albedo * (sky + sun) + 0.3 * gleam, 1.0);
    gl_FragDepth = stored_depth(depth - RADIUS * normal.z);
}
