.pragma library

// Junctions are numbered row by row on a square grid of streets.
const SIDE = 13

function position(junction) {
    return { column: junction % SIDE, row: Math.floor(junction / SIDE) }
}

function neighbours(junction) {
    const { column, row } = position(junction)
    return [[column - 1, row], [column + 1, row], [column, row - 1], [column, row + 1]]
        .filter(([x, y]) => x >= 0 && x < SIDE && y >= 0 && y < SIDE)
        .map(([x, y]) => y * SIDE + x)
}

// Made-up traffic, the same on every start.
function secondsBetween(from, to) {
    return 30 + (from * 37 + to * 91) % 53
}

// Dijkstra's algorithm.
function fastestRoute(start, goal) {
    const seconds = new Map([[start, 0]])
    const previous = new Map()
    const open = [start]

    while (open.length > 0) {
        open.sort((a, b) => seconds.get(b) - seconds.get(a))
        const here = open.pop()
        if (here === goal)
            break
        for (const next of neighbours(here)) {
            const arrival = seconds.get(here) + secondsBetween(here, next)
            if (!seconds.has(next))
                open.push(next)
            else if (seconds.get(next) <= arrival)
                continue
            seconds.set(next, arrival)
            previous.set(next, here)
        }
    }

    const junctions = [goal]
    while (junctions[0] !== start)
        junctions.unshift(previous.get(junctions[0]))
    return { points: junctions.map(position), minutes: Math.round(seconds.get(goal) / 60) }
}
