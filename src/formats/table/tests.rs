use crate::formats::tests::{assert_noted, assert_refused, attributes, load, load_with};

const POINTS: [[f32; 3]; 2] = [[1.5, -2.0, 3.25], [4.0, 5.5, 1000.0]];

#[test]
fn tables_as_people_save_them() {
    for text in [
        "x,y,z\n1.5,-2,3.25\n4,5.5,1000\n",
        "\u{feff}X;Y;Z\r\n1,5;-2;3,25\r\n;;\r\n4;5,5;1.000,0",
        "z\ty\tx\r3.25\t-2\t1.5\r1e3\t5.5\t4\r",
        "x | y | z\n1.5 | -2 | 3.25\n4 | 5.5 | 1000\n",
        "x, y, z,\n1.5, -2, 3.25,\n\n4, 5.5, 1000,\n",
        "x y z\n1,5 -2 3,25\n4 5,5 1000\n",
        "x\ty\tz\n1.5\t\t-2\t3.25\n4\t5.5\t\t\t1000\n",
        "\"x\",\"y\",\"z\"\n\"1,5\",\"-2\",\"3,25\"\n\"4\",\"5,5\",\"1000\"\n",
        "sep=;\nx;y;z\n1.5;-2;3.25\n4;5.5;1,000.0\n",
        "Run 3 of 5, 2024\nPlot of x against y\n\nx,y,z\nkm,km,[km]\n1.5,-2,3.25\n# half\n4,5.5,1000\n",
        "name,x,y,z,note\n\"a, \"\"b\"\"\",1.5,-2,3.25,\n#2,0,0,0,\nc d,4,5.5,1000,9 9\n",
        "x,y,z\n1.5,-2,3.25\nx,y,z\n4,5.5,1000 # joined\n",
        "x [m]  y [m]  z [m]\n 1.5D+00  -2.0D+00  3.25d0\n 4.0D+00 5.5E+00 1.0D+03\n",
        "a,x,b,y,z\r\n\"one\r\n2,3\",1.5,\"\n\"\"\",-2,3.25\r\n5\" pipe,4,\"\",5.5,1000\r\n",
        "name\tx\ty\tz\tra\nHD 1\t1.5\t-2\t3.25\t12 30 05\nHD 2\t4\t5.5\t1000\t13 00 59\n",
        "```csv\nx,y,z\n1.5,-2,3.25\n4,5.5,1000\n```\n",
        // ParaView, CloudCompare, pandas three times, R, and NumPy twice.
        "\"Points:0\",\"Points:1\",\"Points:2\"\n1.5,-2,3.25\n4,5.5,1000\n",
        "//X Y Z Nx\n2\n1.5 -2 3.25 0\n4 5.5 1000 1\n",
        ",x,y,z\n0,1.5,-2,3.25\n1,4,5.5,1000\n",
        "     x    y       z\n0  1.5 -2.0    3.25\n1  4.0  5.5 1000.00\n",
        "0,1,2\n1.5,-2.0,3.25\n4.0,5.5,1000.0\n",
        "\"x\" \"y\" \"z\"\n\"1\" 1.5 -2 3.25\n\"2\" 4 5.5 1000\n",
        "# the x y z of it\n# y,x,z\n-2 1.5 3.25\n5.5 4 1000\n",
        "# columns: z y x\n3.25,-2,1.5\n1000,5.5,4\n",
        // No header.
        "1.5 -2 3.25\n4 5.5 1000\n",
        "Survey of 2024\n1.5,-2,3.25\n4,5.5,1000\n",
        "2\nwater at 300 K\nO 1.5 -2 3.25\nH 4 5.5 1000\n",
    ] {
        let loaded = load(text).unwrap_or_else(|error| panic!("{text:?}: {error:#}"));
        assert_eq!(loaded.particles.position, POINTS, "{text:?}");
    }
}

#[test]
fn unnamed_columns_are_read_where_their_values_show_what_they_are() {
    for (text, columns) in [
        ("1 2 3 200 100 0\n", "x,y,z,red,green,blue"),
        ("1 2 3 0.6 0 -0.8\n", "x,y,z,nx,ny,nz"),
        ("1 2 3 0.5 -2 0\n", "x,y,z,vx,vy,vz"),
        ("-1 2 3 0.5 -2 0 0.1\n", "x,y,z,vx,vy,vz,mass"),
        ("0.1 1 2 3 0.5 -2 0\n", "mass,x,y,z,vx,vy,vz"),
        ("1 2 3 -1200 200 100 0\n", "x,y,z,column_4,red,green,blue"),
        (",0,1,2\n0,1.5,2,3\n", "column_1,x,y,z"),
    ] {
        let loaded = load(text).unwrap_or_else(|error| panic!("{text:?}: {error:#}"));
        assert!(
            loaded.notes.contains(&format!("no header, so read as --columns {columns}")),
            "{text:?}"
        );
    }
}

#[test]
fn ambiguity_names_the_flag_that_settles_it() {
    let with_shuffled_ids =
        String::from_iter((1..23).map(|n| format!("{} 1 2 3 0 -2 0\n", n * 5 % 23)));
    for (text, words, flags, x) in [
        ("x\ty\n1,234\t5\n", "line 2: the comma in \"1,234\"", "--decimal comma", 1.234),
        ("x\ty\n1,234\t5\n", "--decimal", "--decimal point", 1234.0),
        ("1 2 3 4\n", "--columns x,y,z,_", "--columns _,x,y,z", 2.0),
        (&with_shuffled_ids, "--columns", "--columns id,x,y", 1.0),
        ("1,5,2,25,3,75\n", "--columns", "--columns x,y", 1.0),
        ("a,b,c\n1,2,3\n", "line 1: the header \"a,b,c\" has no x and y", "--columns y,x", 2.0),
        ("x,y,X\n1,2,3\n", "columns 1 and 3 could both be x", "--columns _,y,x", 3.0),
        ("7,8\nx,y\n1,2\n", "--skip-lines 1", "--skip-lines 1", 1.0),
        ("3\n1 2 3\n", "announces 3 particles, but 1 follow", "--skip-lines 1", 1.0),
    ] {
        assert_refused(text, words);
        assert_eq!(load_with(flags, text).unwrap().particles.position[0][0], x, "{text:?}");
    }
    let named = load_with("--columns x,_,y,weight", "1 2 3 4 5\n").unwrap();
    assert_eq!(attributes(&named), "weight: I64([4])");
}

#[test]
fn bad_rows_are_refused_with_their_line() {
    for (text, words) in [
        ("x,y\n1,2\n3,NaN\n", "line 3: y (\"NaN\") is not a finite number"),
        ("x,y\nNA,NA\n3,4\n", "line 2: x (\"NA\") is not a number"),
        ("x,y\n1,2\n#N/A,4\n", "line 3: x"),
        ("1,oops,3\n4,5,6\n", "line 1: y"),
        ("1 2\n4 5 6\n7 8 9\n", "line 1: \"1 2\" should have 3 values, not 2"),
        ("x,y\n1,2\n\n3,1e39\n", "line 4: y (\"1e39\") is beyond the limit"),
        ("x,y,z\n1,,3\n", "line 2: y is empty"),
        ("x,y,z\n1,2,3\n4,5", "line 3: \"4,5\" should have 3 values, not 2"),
        ("x,y\n1,5,2,5\n", "decimal commas need quotes"),
        ("x;y\n1,5;2,5\n1.234;4\n", "line 3: x (\"1.234\") does not use the decimal mark"),
        ("x,y,mass\n1,2,-3\n", "line 2: mass (\"-3\") is negative"),
        ("x,y,z\n", "no rows"),
        ("name,x,y\na,1,2\nb,3,4\nTotal,4,6\n", "line 4: the row \"Total\" looks like a summary"),
        ("x,y,note\n1,2,\"a\n\nb\"\n3,?,\n", "line 5: y"),
    ] {
        assert_refused(text, words);
    }
}

#[test]
fn a_cell_of_several_lines_may_straddle_blocks() {
    let row = format!("1,2,\"{}\"\n", "3,4,5\n".repeat(1000));
    assert_eq!(load(format!("x,y,note\n{}", row.repeat(200))).unwrap().particles.len(), 200);
}

#[test]
fn what_is_left_out_is_reported() {
    let notes = load("id,x,y\na,1,2\n#1,3,4\n").unwrap().notes;
    assert_eq!(notes[0], "line 3 looks like a row, but was skipped as a comment");
    let loaded = load("x,y,Masse,vx\n1,2,3,4\n").unwrap();
    assert_eq!(loaded.notes, ["kept \"Masse\" as attributes"]);
    assert_eq!(loaded.particles.velocity, [[4.0, 0.0, 0.0]]);
}

#[test]
fn every_guess_gets_a_note() {
    for (text, words) in [
        ("1 2 3\n", "no header, so read as --columns x,y,z"),
        ("A survey\nof the old mill pond\n1 2 3\n", "lines 1 to 2 were skipped as a title"),
        ("x,y,height,m\n1,2,3,4\n", r#"read "height" as z, "m" as mass"#),
        ("x,y,mass\nkpc,kpc,log Msun\n1,2,3\n", "not used as the mass"),
        ("x [deg],y [deg],z [m]\n1,2,3\n", "neither was converted"),
        ("x,y,red,green,blue\n1,2,0.5,1,0\n", "taken to run from 0 to 1"),
        ("x,y,red,green,blue\n1,2,256,200,100\n", "0 to 255, and values above that (1) were"),
        ("1\n1.5 2 3\n4 5 6\n", "announces 1 particles, but 2 follow; all were read"),
    ] {
        assert_noted(&load(text).unwrap_or_else(|error| panic!("{text:?}: {error:#}")), words);
    }
}

#[test]
fn invalid_rows_are_skipped_with_all_their_columns() {
    let text = "name,x,y,vx,id\na,1,2,0,1\nb,nan,2,0,2\nc,3,4,,3\nd,5,6,1,4\ne,7,NA,-inf,5\n";
    assert_refused(text, "--skip-invalid");
    let loaded = load_with("--skip-invalid", text).unwrap();
    assert_eq!(loaded.particles.position, [[1.0, 2.0, 0.0], [5.0, 6.0, 0.0]]);
    assert_eq!(attributes(&loaded), r#"name: Text(["a", "d"]), id: I64([1, 4])"#);
    assert_noted(&loaded, "skipped 3 of 5 rows");
    assert!(load_with("--skip-invalid", "x,y\n1,2\n3,oops\n").is_err());
    assert!(load_with("--skip-invalid", "x,y\nnan,2\n").is_err());
}

#[test]
fn other_columns_become_attributes_of_a_fitting_type() {
    for (text, expected) in [
        ("x,y,id\n0,0,-1\n0,0,9007199254740993 # odd\n", "id: I64([-1, 9007199254740993])"),
        ("x,y,id\n0,0,18446744073709551615\n", "id: U64([18446744073709551615])"),
        ("x,y,id\n0,0,\n0,0,9007199254740993\n", r#"id: Text(["", "9007199254740993"])"#),
        ("x,y,T [K]\n0,0,1\n0,0,NA\n0,0,\n0,0,-inf\n", "T [K]: F64([1.0, NaN, NaN, -inf])"),
        ("x;y;T\n0;0;1.234,5\n0;0;2,5\n", "T: F64([1234.5, 2.5])"),
        ("x;y;T\n0,5;0;2,25\n", "T: F64([2.25])"),
        ("x,y,zip,area\n0,0,01234,NA\n", r#"zip: Text(["01234"]), area: Text(["NA"])"#),
        (
            ",x,y,a,a,,b\n7,0,0,1,2,,3\n",
            "column_1: I64([7]), a: I64([1]), a_5: I64([2]), b: I64([3])",
        ),
        ("x,y,n\r\n0,0,\"a\r\n\"\"b\"\"\"\r\n", r#"n: Text(["a\n\"b\""])"#),
        ("1\nsalt\nNa 0 0 0\n", r#"species: Text(["Na"])"#),
    ] {
        assert_eq!(attributes(&load(text).unwrap()), expected, "{text:?}");
    }
    let late = |last| load(format!("x,y,n\n{}0,0,{last}\n", "0,0,+1\n".repeat(160_000))).unwrap();
    assert!(attributes(&late("0.5")).ends_with("1.0, 0.5])"));
    assert!(attributes(&late("many")).ends_with(r#""+1", "many"])"#));
    assert_refused(format!("1,2{}\n", ",a".repeat(5000)), "limit of 4096 columns");
}
