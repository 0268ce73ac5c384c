//! Measurements of routes on a flat map. A route is a slice of points, joined by straight legs.

/// A place on the map, in metres east (`x`) and north (`y`) of the origin.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Point {
    pub x: f64,
    pub y: f64,
}

impl Point {
    /// The straight-line distance to `other`.
    pub fn distance(self, other: Point) -> f64 {
        let dx = other.x - self.x;
        let dy = other.y - self.y;
        (dx * dx + dy * dy).sqrt()
    }

    /// The point that lies `share` of the way from here to `other`.
    fn towards(self, other: Point, share: f64) -> Point {
        Point {
            x: self.x + (other.x - self.x) * share,
            y: self.y + (other.y - self.y) * share,
        }
    }

    /// The distance to the nearest point of the leg from `start` to `end`.
    fn distance_to_leg(self, start: Point, end: Point) -> f64 {
        if start == end {
            return self.distance(start);
        }
        let dx = end.x - start.x;
        let dy = end.y - start.y;
        let share = ((self.x - start.x) * dx + (self.y - start.y) * dy) / (dx * dx + dy * dy);
        self.distance(start.towards(end, share.clamp(0.0, 1.0)))
    }
}

/// The distance from the first point to the last, along the route.
pub fn length(route: &[Point]) -> f64 {
    let mut total = 0.0;
    for leg in route.windows(2) {
        total += leg[0].distance(leg[1]);
    }
    total
}

/// The area inside a route that does not cross itself, once its end is joined to its start.
pub fn enclosed_area(route: &[Point]) -> f64 {
    let mut twice_area = 0.0;
    for (index, from) in route.iter().enumerate() {
        let to = route[(index + 1) % route.len()];
        twice_area += from.x * to.y - to.x * from.y;
    }
    twice_area.abs() / 2.0
}

/// How far `place` is from the nearest point of the route; infinite if the route is empty.
pub fn distance_from(route: &[Point], place: Point) -> f64 {
    if let [only] = route {
        return place.distance(*only);
    }
    let mut nearest = f64::INFINITY;
    for leg in route.windows(2) {
        let distance = place.distance_to_leg(leg[0], leg[1]);
        if distance < nearest {
            nearest = distance;
        }
    }
    nearest
}

/// Where a traveller is after `travelled` metres, or `None` if that is on no leg of the route.
pub fn position_after(route: &[Point], travelled: f64) -> Option<Point> {
    if travelled < 0.0 {
        return None;
    }
    let mut remaining = travelled;
    for leg in route.windows(2) {
        let leg_length = leg[0].distance(leg[1]);
        if leg_length > 0.0 && remaining <= leg_length {
            return Some(leg[0].towards(leg[1], remaining / leg_length));
        }
        remaining -= leg_length;
    }
    None
}

/// A route through fewer of the points, which passes within `tolerance` of all of them
/// (the Ramer-Douglas-Peucker algorithm).
pub fn simplify(route: &[Point], tolerance: f64) -> Vec<Point> {
    if route.len() < 3 {
        return route.to_vec();
    }
    let last = route.len() - 1;
    let mut furthest = None;
    let mut furthest_distance = tolerance;
    for index in 1..last {
        let distance = route[index].distance_to_leg(route[0], route[last]);
        if distance > furthest_distance {
            furthest = Some(index);
            furthest_distance = distance;
        }
    }
    let Some(corner) = furthest else {
        return vec![route[0], route[last]];
    };
    let mut kept = simplify(&route[..=corner], tolerance);
    // The second half starts with the corner again.
    kept.pop();
    kept.extend(simplify(&route[corner..], tolerance));
    kept
}
