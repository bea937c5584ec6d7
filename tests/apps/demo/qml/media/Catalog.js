.pragma library

const COVER_COUNT = 8
const MOODS = ["Amber", "Distant", "Electric", "Hollow", "Midnight", "Northern", "Quiet", "Velvet"]
const THINGS = ["Avenue", "Coast", "Engines", "Harbour", "Lanterns", "Orbit", "Rain", "Signals",
                "Summer", "Tides", "Valley", "Wires"]

// One made-up track for each pair of words.
function tracks() {
    const all = []
    THINGS.forEach((thing, t) => MOODS.forEach((mood, m) => all.push({
        title: `${mood} ${thing}`,
        artist: `The ${MOODS[(m + t + 3) % MOODS.length]} Quartet`,
        cover: `cover-${(m + t) % COVER_COUNT}`,
        seconds: 150 + (m * 41 + t * 67) % 160
    })))
    return all.sort((a, b) => a.title.localeCompare(b.title))
}

function clock(seconds) {
    return Math.floor(seconds / 60) + ":" + String(seconds % 60).padStart(2, "0")
}
