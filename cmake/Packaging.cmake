# `cmake --install`, and a .deb and a tarball through CPack. The program writes its own manual and completions.
include(GNUInstallDirs)

set(GENERATED ${PROJECT_BINARY_DIR}/generated)
add_custom_command(
    OUTPUT ${GENERATED}/berth.1.gz ${GENERATED}/berth ${GENERATED}/_berth ${GENERATED}/berth.fish
    COMMAND ${CMAKE_COMMAND} -E make_directory ${GENERATED}
    COMMAND berth man > ${GENERATED}/berth.1
    COMMAND gzip -9nf ${GENERATED}/berth.1
    COMMAND berth completion bash > ${GENERATED}/berth
    COMMAND berth completion zsh > ${GENERATED}/_berth
    COMMAND berth completion fish > ${GENERATED}/berth.fish
    COMMAND ${CMAKE_COMMAND} -E create_symlink berth ${GENERATED}/kubectl-berth
    DEPENDS berth
    COMMENT "Writing the manual page and the completions")
add_custom_target(generated ALL DEPENDS ${GENERATED}/berth.1.gz)

install(TARGETS berth)
install(FILES ${GENERATED}/kubectl-berth TYPE BIN)
install(FILES ${GENERATED}/berth.1.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${GENERATED}/berth DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES ${GENERATED}/_berth DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions)
install(FILES ${GENERATED}/berth.fish DESTINATION ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)
install(FILES LICENSE TYPE DOC RENAME copyright)
install(FILES README.md TYPE DOC OPTIONAL)
install(DIRECTORY deploy docs examples TYPE DOC)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_CONTACT "The berth authors")
set(CPACK_PACKAGE_DESCRIPTION "A scheduler, node drainer and autoscaler for Kubernetes on one placement engine.")
string(TOLOWER "berth-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR}" CPACK_PACKAGE_FILE_NAME)
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION admin)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS ca-certificates)
include(CPack)
