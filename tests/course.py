from toolcall_lab.settings.course import course_files, write_whole


def lay_out(folder):
    """Copy the course's files that the folder lacks, with none of what start adds to them."""
    for name, file in course_files().items():
        if not (folder / name).exists():
            write_whole(folder / name, file.read_bytes())
