import QtQuick 2.15

ListModel {
    Component.onCompleted: {
        const families = ["Alder", "Birch", "Cedar", "Hazel", "Larch", "Maple", "Rowan", "Willow"]
        const people = ["Ana", "Ben", "Chloé", "Dev", "Emre", "Fay", "Gita", "Hugo", "Ines", "Jun"]

        for (const person of people) {
            for (const family of families)
                append({ name: `${person} ${family}`, number: "555 0" + (100 + count) })
        }
    }
}
