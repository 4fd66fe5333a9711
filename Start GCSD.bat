@echo off
rem Double-click to set up GCSD and open it in the browser.
setlocal
title GCSD
pushd "%~dp0"
set PYTHONUTF8=1

if not exist scripts\start.py (
    echo Unpack the whole zip file first: right-click it and choose "Extract All". Then start GCSD from that folder.
    goto failed
)

rem The first of these that is a 64-bit Python 3.11 or later.
for %%P in (".venv\Scripts\python.exe" "py -3.12" "py -3.11" "py -3.13" "py -3" "python") do (
    %%~P -c "import sys; sys.exit(sys.version_info < (3, 11) or sys.maxsize < 2**32)" >nul 2>&1 && (
        set "GCSD_PYTHON=%%~P"
        goto found
    )
)
echo GCSD needs Python 3.11 or later. Install the 64-bit Python 3.12 from the page that opens, then start GCSD again.
start "" https://www.python.org/downloads/windows/
goto failed

:found
%GCSD_PYTHON% scripts\start.py --open %*
if %errorlevel% equ 0 exit /b 0

:failed
pause
exit /b 1
