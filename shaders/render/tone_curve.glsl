// From linear light to the display's sRGB.
vec3 tone_curve(vec3 light) {
    // As in film, a strong colour bleeds into the others, and so burns out to white.
    light += dot(light, vec3(0.006));
    return pow(light * inversesqrt(1.0 + light * light), vec3(1.0 / 2.2));
}

// The light of the default background, at a height in the picture from 0 to 1.
vec3 gradient(float height) {
    return mix(vec3(0.0016, 0.0019, 0.0042), vec3(0.0003, 0.0004, 0.0012), height);
}

// Noise of one step hides the bands in dark gradients (Roberts's R2 sequence).
float dither() {
    return (fract(dot(gl_FragCoord.xy, vec2(0.75487767, 0.56984029))) - 0.5) / 255.0;
}

