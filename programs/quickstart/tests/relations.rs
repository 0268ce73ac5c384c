//! Metamorphic relations. No test here knows a right answer: each runs a source input and a
//! follow-up input, and checks how the two outputs relate.

use quickstart::{Point, distance_from, enclosed_area, length, position_after, simplify};

const HOME: Point = Point { x: 40.0, y: 65.0 };

/// Fifty scattered routes of 3 to 12 points, the same on every run.
fn routes() -> Vec<Vec<Point>> {
    let mut state = 1_u64;
    let mut coordinate = || {
        state = state * 48_271 % 2_147_483_647;
        (state % 100_000) as f64 / 1000.0
    };
    let mut point = || Point {
        x: coordinate(),
        y: coordinate(),
    };
    (0..50)
        .map(|n| (0..3 + n % 10).map(|_| point()).collect())
        .collect()
}

fn mapped(route: &[Point], change: impl Fn(Point) -> Point) -> Vec<Point> {
    route.iter().copied().map(change).collect()
}

fn reversed(route: &[Point]) -> Vec<Point> {
    route.iter().copied().rev().collect()
}

#[track_caller]
fn assert_close(follow_up: f64, expected: f64) {
    assert!(
        (follow_up - expected).abs() < 1e-6,
        "{follow_up} is not {expected}"
    );
}

#[test]
fn reversing_keeps_length() {
    for route in routes() {
        assert_close(length(&reversed(&route)), length(&route));
    }
}

#[test]
fn a_detour_is_never_shorter() {
    for route in routes() {
        let mut detour = route.clone();
        detour.insert(1, HOME);
        assert!(length(&detour) >= length(&route));
    }
}

#[test]
fn zooming_scales_length_and_area() {
    let zoom = |p: Point| Point {
        x: 3.0 * p.x,
        y: 3.0 * p.y,
    };
    for route in routes() {
        let zoomed = mapped(&route, zoom);
        assert_close(length(&zoomed), 3.0 * length(&route));
        assert_close(enclosed_area(&zoomed), 9.0 * enclosed_area(&route));
    }
}

#[test]
fn shifting_keeps_area() {
    let shift = |p: Point| Point {
        x: p.x + 17.0,
        y: p.y - 230.0,
    };
    for route in routes() {
        assert_close(enclosed_area(&mapped(&route, shift)), enclosed_area(&route));
    }
}

#[test]
fn a_loop_can_start_anywhere() {
    for route in routes() {
        let mut restarted = route.clone();
        restarted.rotate_left(2);
        assert_close(enclosed_area(&restarted), enclosed_area(&route));
    }
}

#[test]
fn rotating_keeps_distance() {
    let rotate = |p: Point| Point {
        x: 0.6 * p.x - 0.8 * p.y,
        y: 0.8 * p.x + 0.6 * p.y,
    };
    for route in routes() {
        let rotated = mapped(&route, rotate);
        assert_close(
            distance_from(&rotated, rotate(HOME)),
            distance_from(&route, HOME),
        );
    }
}

#[test]
fn a_pause_keeps_distance() {
    for route in routes() {
        let mut paused = route.clone();
        paused.insert(1, route[1]);
        assert_close(distance_from(&paused, HOME), distance_from(&route, HOME));
    }
}

#[test]
fn walking_back_meets_walking_out() {
    for route in routes() {
        let total = length(&route);
        let out = position_after(&route, 0.3 * total).unwrap();
        let back = position_after(&reversed(&route), 0.7 * total).unwrap();
        assert_close(back.x, out.x);
        assert_close(back.y, out.y);
    }
}

#[test]
fn simplifying_twice_changes_nothing() {
    for route in routes() {
        let once = simplify(&route, 20.0);
        assert_eq!(simplify(&once, 20.0), once);
    }
}

#[test]
fn a_tighter_tolerance_only_adds_points() {
    for route in routes() {
        let loose = simplify(&route, 30.0);
        let tight = simplify(&route, 10.0);
        assert!(loose.iter().all(|point| tight.contains(point)));
    }
}

#[test]
fn simplifying_barely_moves_the_route() {
    for route in routes() {
        let simplified = simplify(&route, 20.0);
        for &point in &route {
            assert!(distance_from(&simplified, point) <= distance_from(&route, point) + 20.0);
        }
    }
}
