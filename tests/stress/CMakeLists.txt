kenyon_add_test(test_stress SOURCES jitter.c plan.c producer.c round.c subject.c)
target_link_options(test_stress PRIVATE
                    LINKER:--wrap=clock_gettime,--wrap=kn_trace_start,--wrap=kn_task_table_room)
kenyon_add_run(test_stress_on_gpu test_stress gpu=1)

kenyon_add_test(test_stress_device_fault)
kenyon_add_run(test_stress_device_fault_on_gpu test_stress_device_fault 3)
