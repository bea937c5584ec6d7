import QtQuick 2.15

Picture {
    property int size: 24

    width: size
    height: size
}
