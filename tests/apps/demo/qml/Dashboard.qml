import QtQuick 2.15
import "car"
import "climate"
import "cluster"
import "controls"
import "media"
import "navigation"
import "phone"
import "settings"
import "shell"
import "style"

// Like many real dashboards, this one builds every page and decodes every image before its first
// frame, which gives a profiler something to find.
Item {
    width: 1600
    height: 720

    Vehicle { id: car }
    Player { id: mediaPlayer }

    Picture { name: "backdrop"; width: 1600; height: 720 }
    StatusBar { x: 24; width: parent.width - 48; vehicle: car }
    Cluster { x: 24; y: 56; vehicle: car }

    Item {
        x: 720
        y: 56
        width: 520
        height: 560

        NavigationPage { visible: dock.current === 0 }
        LibraryPage { visible: dock.current === 1; player: mediaPlayer }
        PhonePage { visible: dock.current === 2 }
        CarPage { visible: dock.current === 3; vehicle: car }
        SettingsPage { visible: dock.current === 4 }
    }

    Column {
        x: 1256
        y: 56
        spacing: Theme.gap

        NowPlaying { player: mediaPlayer }
        ClimatePanel {}
    }

    Dock { id: dock; x: 720; y: 636 }
    Forecast { x: 1256; y: 632 }
}
