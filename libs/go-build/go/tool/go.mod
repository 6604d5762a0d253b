module relist/tool

go 1.21
